"""AlphaZero's loop: a move in each game of self-play now and then, and an update."""

if __name__ == "__main__":  # Read the flags, load this folder as a package of its own, and train.
    try:
        from common.launch import launch
    except ModuleNotFoundError:
        raise SystemExit("Study Zoo is not installed. Run: pip install -r requirements.txt") from None
    launch(__file__)

from common.env import Game
from common.progress import Progress

from .agent import Agent


def train_update(game: Game, agent: Agent, progress: Progress) -> None:
    config = agent.config
    if progress.steps % config.move_every == 0:
        agent.self_play(game)
    while len(agent.replay) == 0:  # No game has ended yet.
        agent.self_play(game)
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    progress.log(**agent.learn(), lr=agent.optimizer.lr)
