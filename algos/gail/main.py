"""GAIL's loop: play a rollout, train the discriminator on it and the expert, then improve the policy."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.data import Data
from common.env import Copies, stack
from common.progress import Progress

from .agent import Agent, Rollout


def train_rollout(envs: Copies, agent: Agent, progress: Progress, data: Data) -> None:
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    steps = []
    for _ in range(config.rollout_steps):
        states, masks = envs.states, envs.masks
        actions = agent.explore(states, masks)
        next_states, _, terminated, truncated = envs.step(actions)  # The reward is dropped here.
        steps.append((states, actions, next_states, terminated, truncated, masks))

    rollout = Rollout(*map(stack, zip(*steps, strict=True)))
    for _ in range(config.discriminator_steps):
        progress.log(**agent.learn_discriminator(data, rollout))
    reward = agent.reward(rollout)
    batch = agent.prepare(rollout, reward)
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(**agent.learn_policy(minibatch))
    # This comes last, so that π_old is the policy that played.
    agent.normalizer.update(rollout.state.reshape(len(batch.state), -1))
    progress.log(imitation_reward=reward.mean(), lr=agent.optimizer.lr)
