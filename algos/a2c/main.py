"""A2C's loop: a few steps in every environment, then one update."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

import numpy as np

from common.env import Copies, stack
from common.progress import Progress

from .agent import Agent, Rollout


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    first_hidden, steps = agent.memories.hidden, []
    for t in range(config.rollout_steps):
        states, masks, previous_probs = envs.states, envs.masks, agent.memories.prob
        actions = agent.explore(states, masks)
        next_states, rewards, terminated, truncated = envs.step(actions)
        # Valued before forgetting: an episode's last state goes with that episode's memory.
        cut_short = truncated.any() or t == config.rollout_steps - 1
        next_values = agent.values(next_states, agent.memories) if cut_short else np.zeros_like(rewards)
        agent.forget(terminated | truncated)
        steps.append((states, previous_probs, actions, rewards, next_values, terminated, truncated, masks))

    rollout = Rollout(*map(stack, zip(*steps, strict=True)))
    progress.log(**agent.learn(rollout, first_hidden), lr=agent.optimizer.lr)
