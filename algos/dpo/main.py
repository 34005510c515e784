"""DPO's loop: one update on a batch of pairs. The environment only scores the result."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.data import Preferences
from common.progress import Progress

from .agent import Agent


def train_update(preferences: Preferences, agent: Agent, progress: Progress) -> None:
    """Makes one update on a random batch of the pairs."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    pairs = preferences.sample(config.batch_size, agent.rng)
    progress.log(**agent.learn(pairs), lr=agent.optimizer.lr)
