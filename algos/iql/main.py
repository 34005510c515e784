"""IQL's loop: one update on the recorded episodes. The environment only scores the result."""

if __name__ == "__main__":  # Read the flags, load this folder as a package of its own, and train.
    try:
        from common.launch import launch
    except ModuleNotFoundError:
        raise SystemExit("Study Zoo is not installed. Run: pip install -r requirements.txt") from None
    launch(__file__)

from common.data import Data
from common.progress import Progress

from .agent import Agent


def train_update(data: Data, agent: Agent, progress: Progress) -> None:
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    batch = data.sample(config.batch_size, agent.rng, agent.device)
    progress.log(**agent.learn(batch), lr=agent.optimizer.lr)
