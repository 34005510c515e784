"""SAVN's loop: one episode in each environment, with its own adapted weights, then one update."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

import numpy as np

from common.env import Copies, stack
from common.policies import sample_categorical
from common.progress import Progress

from .agent import Agent, Episodes, Player


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    """Plays one episode in each environment, adapting on the way, and then makes one update."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    player = Player(agent, len(envs))
    playing = np.ones(len(envs), bool)
    steps = []
    while playing.any():  # An environment whose episode is over waits for the others.
        states, previous_probs = envs.states, player.memory.prob
        actions = sample_categorical(player.step(states), agent.rng)
        next_states, rewards, terminated, truncated = envs.step(actions, playing)
        cut_short = truncated & ~terminated
        last_values = np.zeros_like(rewards)
        if cut_short.any():
            last_values[cut_short] = player.values(next_states)[cut_short]
        steps.append((states, previous_probs, actions, rewards, last_values, playing))
        playing = playing & ~(terminated | truncated)

    episodes = Episodes(*map(stack, zip(*steps, strict=True)))
    progress.log(**agent.learn(episodes), lr=agent.optimizer.lr)
