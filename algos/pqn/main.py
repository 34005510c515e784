"""PQN's loop: play a rollout in the parallel environments, then learn from it for several epochs."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Copies, stack
from common.progress import Progress

from .agent import Agent, Rollout


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    steps = []
    for _ in range(config.rollout_steps):
        states = envs.states
        actions = agent.explore(states, epsilon, envs.masks)
        next_states, rewards, terminated, truncated = envs.step(actions)
        next_values = agent.value(next_states, envs.next_masks)
        steps.append((states, actions, rewards, next_values, terminated, truncated))

    batch = agent.prepare(Rollout(*map(stack, zip(*steps, strict=True))))
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(loss=agent.learn(minibatch))
    progress.log(epsilon=epsilon, lr=agent.optimizer.lr)
