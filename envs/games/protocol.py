"""What a game must offer, and a test that a user's game does."""

import random
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Protocol

from .._errors import BadInput

# All that there is to know, always seen from the side of the player who moves next.
Position = tuple[int, ...]

LONGEST_GAME = 1000  # In moves of both players, for a game without `draw_after`.
_LONGEST_LIMIT = 100_000
_MOST_VALUES = 1000
_TRIAL_GAMES = 5


class Game(Protocol):
    """Two players move in turns, without chance, and one wins what the other loses.

    It may also have `text(position)` and `picture(position)`, to show a position, and `draw_after`, the
    number of moves after which it is a draw.
    """

    n_moves: int  # Moves are numbered from 0.
    bounds: tuple[int, int]  # The lowest and the highest number that a position can hold.
    start: Position

    def legal_moves(self, position: Position) -> Sequence[int]:
        """Asked only while the game goes on."""

    def next_position(self, position: Position, move: int) -> Position:
        """As the other player sees it."""

    def result(self, position: Position) -> int | None:
        """For the player who would move next: 1 is a win, 0 a draw, −1 a loss. None if the game goes on."""


_PARTS = ("n_moves", "bounds", "start", "legal_moves", "next_position", "result")


def move_limit(game: Game) -> int:
    """A game that has no result after this many moves of both players together is a draw."""
    return getattr(game, "draw_after", LONGEST_GAME)


def is_game(thing: Any) -> bool:
    """Whether a class is meant to be a game, even if a part is missing."""
    return not hasattr(thing, "step") and any(hasattr(thing, part) for part in _PARTS[-3:])


def check_game(game: Any) -> None:
    """Plays a few random games, and says what does not follow the protocol."""

    def need(holds: bool, rule: str, found: Any) -> None:
        if not holds:
            raise BadInput(
                f"In the game {type(game).__name__}, {rule}, not {found!r:.80}. See docs/games.md."
            )

    if missing := [part for part in _PARTS if not hasattr(game, part)]:
        raise BadInput(f"The game {type(game).__name__} lacks {', '.join(missing)}. See docs/games.md.")
    n_moves, bounds, rng = game.n_moves, game.bounds, random.Random(0)
    need(
        isinstance(n_moves, Integral) and int(n_moves) > 0, "n_moves must be a whole number above 0", n_moves
    )
    is_pair = _holds_whole_numbers(bounds, tuple | list) and len(bounds) == 2
    rule = f"bounds must be (lowest, highest), two whole numbers less than {_MOST_VALUES:,} apart"
    need(is_pair and 0 < bounds[1] - bounds[0] < _MOST_VALUES, rule, bounds)
    limit, ended = move_limit(game), False
    rule = f"draw_after must be a whole number from 2 to {_LONGEST_LIMIT:,}"
    need(isinstance(limit, Integral) and 2 <= int(limit) <= _LONGEST_LIMIT, rule, limit)
    for _ in range(_TRIAL_GAMES):
        position = game.start
        for played in range(limit + 1):
            need(
                _holds_whole_numbers(position, tuple), "a position must be a tuple of whole numbers", position
            )
            need(len(position) == len(game.start), "each position must be as long as `start`", position)
            need(
                bounds[0] <= min(position) <= max(position) <= bounds[1],
                "positions must keep `bounds`",
                position,
            )
            result = game.result(position)
            need(
                result in (None, -1, 0, 1) and result is not False,
                "result must give 1, 0, -1 or None",
                result,
            )
            if result is not None:
                need(played > 0, "the result of `start` must be None", result)
                ended = True
                break
            moves = game.legal_moves(position)
            usable = (
                _holds_whole_numbers(moves, tuple | list | range) and 0 <= min(moves) <= max(moves) < n_moves
            )
            need(usable, f"legal_moves of {position!r:.80} must be a list of numbers below n_moves", moves)
            position = game.next_position(position, rng.choice(moves))
    if not ended and not hasattr(game, "draw_after"):
        raise BadInput(
            f"{_TRIAL_GAMES} random games of {type(game).__name__} did not end in {limit:,} moves. Check its "
            "`result`, or give it `draw_after`, the number of moves after which a game is a draw."
        )


def _holds_whole_numbers(value: Any, kind: Any) -> bool:
    return isinstance(value, kind) and len(value) > 0 and all(isinstance(each, Integral) for each in value)
