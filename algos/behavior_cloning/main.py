"""Cloning's loop: one update on the recorded episodes. The environment only scores the result."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.data import Data
from common.progress import Progress

from .agent import Agent

HELD_OUT_EVERY = 50  # Updates between measurements of the held-out loss.


def train_update(data: Data, agent: Agent, progress: Progress) -> None:
    """Makes one update on the training episodes, and now and then measures the held-out loss."""
    config = agent.config
    training, held_out = data.split(config.held_out)
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    progress.log(loss=agent.learn(training), lr=agent.optimizer.lr)
    if len(held_out) and (progress.steps + 1) % HELD_OUT_EVERY == 0:
        progress.log(held_out_loss=agent.held_out_loss(held_out))
