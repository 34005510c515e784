"""A2C's loop: a few steps in every environment, then one update."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

import numpy as np

from common.env import Copies, stack
from common.progress import Progress

from .agent import Agent, Rollout


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    """Plays a few steps in every environment, and then makes one update."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    first_hidden, steps = agent.memories.hidden, []
    for t in range(config.rollout_steps):
        states, previous_probs = envs.states, agent.memories.prob
        actions = agent.explore(states)
        next_states, rewards, terminated, truncated = envs.step(actions)
        # Valued before forgetting: an episode's last state goes with that episode's memory.
        cut_short = truncated.any() or t == config.rollout_steps - 1
        next_values = agent.values(next_states, agent.memories) if cut_short else np.zeros_like(rewards)
        agent.forget(terminated | truncated)
        steps.append((states, previous_probs, actions, rewards, next_values, terminated, truncated))

    rollout = Rollout(*map(stack, zip(*steps, strict=True)))
    progress.log(**agent.learn(rollout, first_hidden), lr=agent.optimizer.lr)
