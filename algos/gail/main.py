"""GAIL's loop: play a rollout, train the discriminator on it and the expert, then improve the policy."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.data import Data
from common.env import Copies, Rollout
from common.progress import Progress

from .agent import Agent


def train_rollout(envs: Copies, agent: Agent, progress: Progress, data: Data) -> None:
    """Plays a rollout, trains the discriminator on it and the expert's data, then improves the policy."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    steps = []
    for _ in range(config.rollout_steps):
        states = envs.states
        actions = agent.explore(states)
        next_states, rewards, terminated, truncated = envs.step(actions)
        steps.append((states, actions, rewards, next_states, terminated, truncated))

    rollout = Rollout.of(steps)
    for _ in range(config.discriminator_steps):
        progress.log(**agent.learn_discriminator(data, rollout))
    reward = agent.reward(rollout)  # It takes the place of the environment's reward, which is never read.
    batch = agent.prepare(rollout, reward)
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(**agent.learn_policy(minibatch))
    progress.log(imitation_reward=reward.mean(), lr=agent.optimizer.lr)
