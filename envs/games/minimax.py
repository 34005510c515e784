"""Exact search: the best moves within some depth, perfect play, and a proof that a player never loses."""

from collections.abc import Callable, Mapping

from .._errors import BadInput
from .protocol import Game, Position

MOST_POSITIONS = 100_000


def alpha_beta(game: Game, position: Position, depth: int, alpha: int = -1, beta: int = 1) -> int:
    """The result that the player to move can force within `depth` moves. An unfinished game counts as 0."""
    if (result := game.result(position)) is not None or depth == 0:
        return result or 0
    for move in game.legal_moves(position):
        alpha = max(alpha, -alpha_beta(game, game.next_position(position, move), depth - 1, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


def solve(game: Game) -> dict[Position, int]:
    """Every position that can occur, with its result under perfect play for the player to move."""
    values: dict[Position, int] = {}

    def value(position: Position) -> int:
        if position not in values:
            if len(values) >= MOST_POSITIONS:
                raise RecursionError
            result = game.result(position)
            if result is None:
                result = max(
                    [-value(game.next_position(position, move)) for move in game.legal_moves(position)]
                )
            values[position] = result
        return values[position]

    try:
        value(game.start)
    except RecursionError:
        raise BadInput(
            f"{type(game).__name__} is too large to solve: it has over {MOST_POSITIONS:,} positions, or very "
            "long games. For an opponent, give a search depth, such as opponent=4."
        ) from None
    return values


def best_moves(game: Game, position: Position, knowledge: Mapping[Position, int] | int) -> list[int]:
    """The moves that keep the best result, according to `solve(game)` or to a search of that depth."""
    results = {}
    for move in game.legal_moves(position):
        after = game.next_position(position, move)
        results[move] = -(
            knowledge[after] if isinstance(knowledge, Mapping) else alpha_beta(game, after, knowledge - 1)
        )
    return [move for move, result in results.items() if result == max(results.values())]


def losing_game(game: Game, player: Callable[[Position], int]) -> list[int] | None:
    """The moves of a game that the player loses, going first or second, or None if there is no such game.

    It tries every move of the opponent, so None is a proof for a player whose choice has no chance in it.
    """
    safe: set[tuple[Position, bool]] = set()

    def find(position: Position, players_turn: bool) -> list[int] | None:
        if (result := game.result(position)) is not None:
            return [] if result == (-1 if players_turn else 1) else None
        if (position, players_turn) not in safe:
            for move in [player(position)] if players_turn else game.legal_moves(position):
                if (rest := find(game.next_position(position, move), not players_turn)) is not None:
                    return [move, *rest]
            safe.add((position, players_turn))
        return None

    return find(game.start, True) or find(game.start, False)
