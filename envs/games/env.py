"""A game and an opponent as a Gymnasium environment."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from .._drawing import draw_text
from .._errors import BadInput
from .._tabular import METADATA
from ._cost import deepest_search
from .boards import ConnectFour, TicTacToe
from .minimax import best_moves, solve
from .protocol import LONGEST_GAME, Game, Position, check_game, move_limit


class GameEnv(gym.Env):
    """A step is the agent's move and the opponent's reply. The last step's reward is the agent's result.

    The observation is the position, and `info["action_mask"]` marks the legal moves. An illegal move loses.
    A game that reaches its `move_limit` terminates as a draw.
    `opponent` is "random", "perfect", a search depth in moves, or a function from a position to a move.
    `first` is "agent", "opponent" or "random".
    """

    metadata = METADATA | {"render_fps": 1}

    def __init__(
        self, game: Game, opponent: Any = "random", first: str = "random", render_mode: str | None = None
    ) -> None:
        check_game(game)
        if first not in ("agent", "opponent", "random"):
            raise BadInput(f"first must be agent, opponent or random, not {first!r:.80}.")
        self.game, self.render_mode, self._first = game, render_mode, first
        self._opponent = opponent if callable(opponent) else self._make_opponent(opponent)
        self.observation_space = gym.spaces.Box(*game.bounds, (len(game.start),), np.int64)
        self.action_space = gym.spaces.Discrete(game.n_moves)
        self._position, self._moves_left = game.start, move_limit(game)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._position, self._moves_left = self.game.start, move_limit(self.game)
        if self._first == "opponent" or (self._first == "random" and self.np_random.random() < 0.5):
            self._play(self._opponent(self._position))
            if self.game.result(self._position) is not None:
                raise BadInput("The opponent's first move has ended the game. Use first=agent.")
        return np.array(self._position, np.int64), self._info(None)

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        result: int | None
        if action not in self.game.legal_moves(self._position):
            result = -1
        elif (opponents_result := self._play(int(action))) is not None:
            result = -opponents_result
        else:
            result = self._play(self._opponent(self._position))
        return (
            np.array(self._position, np.int64),
            float(result or 0),
            result is not None,
            False,
            self._info(result),
        )

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return show(self.game, self._position) + "\n" if self.render_mode == "ansi" else None
        picture = getattr(self.game, "picture", None)
        return picture(self._position) if picture else draw_text(show(self.game, self._position))

    def _play(self, move: int) -> int | None:
        self._position = self.game.next_position(self._position, move)
        self._moves_left -= 1
        result = self.game.result(self._position)
        return 0 if result is None and self._moves_left <= 0 else result

    def _info(self, result: int | None) -> dict[str, Any]:
        mask = np.zeros(self.game.n_moves, np.int8)
        if result is None:
            mask[list(self.game.legal_moves(self._position))] = 1
        return {"action_mask": mask}

    def _make_opponent(self, kind: Any) -> Callable[[Position], int]:
        """It chooses at random among the moves that it finds equally good."""
        game = self.game
        is_depth = type(kind) is int and kind >= 1
        if kind not in ("random", "perfect"):
            deepest = deepest_search(game, kind) if is_depth else deepest_search(game)
            if not is_depth or kind > deepest:
                reason = " In this game, a deeper search takes too long for each move." if is_depth else ""
                raise BadInput(
                    f"opponent must be random, perfect or a search depth from 1 to {deepest}, "
                    f"not {kind!r:.80}.{reason}"
                )
        solution = solve(game) if kind == "perfect" else None

        def choose(position: Position) -> int:
            if kind == "random":
                moves = game.legal_moves(position)
            else:
                moves = best_moves(game, position, solution or min(kind, self._moves_left))
            return moves[int(self.np_random.integers(len(moves)))]

        return choose


def show(game: Game, position: Position) -> str:
    return game.text(position) if hasattr(game, "text") else " ".join(map(str, position))


def maker(game_class: Callable[..., Game], limited: bool = False) -> Callable[..., gym.Env]:
    """A function that takes the arguments of the game and those of `GameEnv`, and makes the environment."""

    def make(**arguments: Any) -> gym.Env:
        own = {each.name: arguments.pop(each.name) for each in shared if each.name in arguments}
        env = GameEnv(game_class(**arguments), **own)
        return gym.wrappers.TimeLimit(env, max(LONGEST_GAME, move_limit(env.game))) if limited else env

    shared = list(inspect.signature(GameEnv).parameters.values())[1:]
    games = [
        each for each in inspect.signature(game_class).parameters.values() if each.kind != each.VAR_POSITIONAL
    ]
    parameters = [
        each if each.kind == each.VAR_KEYWORD else each.replace(kind=each.KEYWORD_ONLY)
        for each in shared + games
    ]
    vars(make).update(__signature__=inspect.Signature(parameters), metadata=GameEnv.metadata)
    make.__module__ = game_class.__module__
    return make


tic_tac_toe, connect_four = maker(TicTacToe), maker(ConnectFour)
