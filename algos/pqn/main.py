"""PQN's loop: play a rollout in the parallel environments, then learn from it for several epochs."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Copies, Rollout
from common.progress import Progress

from .agent import Agent


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    """Plays a rollout in the parallel environments, then learns from it for several epochs."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    steps = []
    for _ in range(config.rollout_steps):
        states = envs.states
        actions = agent.explore(states, epsilon)
        next_states, rewards, terminated, truncated = envs.step(actions)
        steps.append((states, actions, rewards, next_states, terminated, truncated))

    batch = agent.prepare(Rollout.of(steps))
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(loss=agent.learn(minibatch))
    progress.log(epsilon=epsilon, lr=agent.optimizer.lr)
