"""AlphaZero's loop: a move in each game of self-play now and then, and an update."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Game
from common.progress import Progress

from .agent import Agent


def train_update(game: Game, agent: Agent, progress: Progress) -> None:
    """Makes one update. Now and then it first makes a move in each game of self-play."""
    config = agent.config
    if progress.steps % config.move_every == 0:
        agent.self_play(game)
    while len(agent.replay) == 0:  # No game has ended yet.
        agent.self_play(game)
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    progress.log(**agent.learn(), lr=agent.optimizer.lr)
