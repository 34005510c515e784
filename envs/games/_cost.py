"""How deep an opponent may search, so that each of its moves comes within about a second."""

import math
import random
from collections.abc import Sequence

from .minimax import best_moves
from .protocol import Game, Position, move_limit

MOST_LEAVES = 10**6  # Before pruning.
# The work is counted and not timed, so that every computer allows the same depths. A position that the search
# visits costs its length, and a fixed amount for the calls.
_MOST_WORK = 5_000_000
_WORK_OF_CALLS = 30


class _TooMuchWork(Exception):
    pass


class _Metered:
    """The same game, until it has made that many positions."""

    def __init__(self, game: Game, positions: int) -> None:
        self.n_moves, self.bounds, self.start = game.n_moves, game.bounds, game.start
        self._game, self._left = game, positions

    def legal_moves(self, position: Position) -> Sequence[int]:
        return self._game.legal_moves(position)

    def next_position(self, position: Position, move: int) -> Position:
        self._left -= 1
        if self._left < 0:
            raise _TooMuchWork
        return self._game.next_position(position, move)

    def result(self, position: Position) -> int | None:
        return self._game.result(position)


def deepest_search(game: Game, wanted: float = math.inf) -> int:
    """The greatest depth that is allowed, up to the wanted one. It tries the searches that could be slow."""
    width, positions = max(game.n_moves, 2), _MOST_WORK // (len(game.start) + _WORK_OF_CALLS)
    depth = 1
    while depth < wanted and width ** (depth + 1) <= MOST_LEAVES:
        if 2 * width ** (depth + 1) > positions:  # The whole tree has less than twice its leaves.
            try:
                for position in _samples(game):
                    best_moves(_Metered(game, positions), position, depth + 1)
            except _TooMuchWork:
                break
        depth += 1
    return depth


def _samples(game: Game) -> set[Position]:
    """The start, and the first position with the most moves in one random game."""
    rng, line = random.Random(0), [game.start]
    while len(line) < move_limit(game):
        position = game.next_position(line[-1], rng.choice(game.legal_moves(line[-1])))
        if game.result(position) is not None:
            break
        line.append(position)
    widest = max(line, key=lambda position: len(game.legal_moves(position)))
    return {game.start, widest}
