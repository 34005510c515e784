"""Games for two players, and the environment in which an agent plays one against an opponent."""

from .boards import ConnectFour, TicTacToe
from .env import GameEnv
from .minimax import best_moves, losing_game, solve
from .protocol import Game, Position, move_limit

__all__ = [
    "ConnectFour",
    "Game",
    "GameEnv",
    "Position",
    "TicTacToe",
    "best_moves",
    "losing_game",
    "move_limit",
    "solve",
]
