"""Exact search: the best moves within some depth, perfect play, and a proof that a player never loses."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter

from .._errors import BadInput
from .protocol import Game, Position, move_limit

MOST_POSITIONS = 100_000
_MOST_NUMBERS = 20_000_000  # In all the positions together.

Graph = dict[Position, list[Position]]  # The positions that the moves of each one lead to.


class Solution(dict[Position, int]):
    """Each position's result under perfect play, for the player to move.

    `ranks` orders the positions for that player. Where a game can reach its limit, a winner who takes any
    winning move may never arrive. So there a quick win ranks above a slow one, and a slow loss above a quick.
    """

    ranks: dict[Position, float]


def alpha_beta(game: Game, position: Position, depth: int, alpha: int = -1, beta: int = 1) -> int:
    """The result that the player to move can force within `depth` moves. An unfinished game counts as 0."""
    if (result := game.result(position)) is not None or depth == 0:
        return result or 0
    for move in game.legal_moves(position):
        alpha = max(alpha, -alpha_beta(game, game.next_position(position, move), depth - 1, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


def solve(game: Game) -> Solution:
    """Every position that can occur, with its result under perfect play for the player to move.

    Where nobody can force a win within the game's limit, that is a draw. The moves that remain are counted
    from the earliest moment at which the position can occur.
    """
    graph, earliest = _explore(game)
    decided, limit = _work_backwards(game, graph), move_limit(game)
    hurry = _can_last(graph, limit)
    solution = Solution()
    solution.ranks = {}
    for position in graph:
        result, moves = decided.get(position, (0, 0))
        solution[position] = result if earliest[position] + moves <= limit else 0
        solution.ranks[position] = result / (1 + moves) if hurry else result
    return solution


def _explore(game: Game) -> tuple[Graph, dict[Position, int]]:
    """All positions, breadth first, and the fewest moves that lead to each."""
    most, limit = min(MOST_POSITIONS, _MOST_NUMBERS // len(game.start)), move_limit(game)
    graph: Graph = {}
    earliest, waiting = {game.start: 0}, deque([game.start])
    known = {game.start: game.start}  # So that a position is in memory once, however many moves lead to it.
    while waiting:
        position = waiting.popleft()
        graph[position] = []
        if earliest[position] == limit or game.result(position) is not None:
            continue
        for move in game.legal_moves(position):
            if (after := game.next_position(position, move)) not in known:
                known[after], earliest[after] = after, earliest[position] + 1
                waiting.append(after)
            graph[position].append(known[after])
        if len(known) > most:
            raise BadInput(
                f"{type(game).__name__} is too large to solve: it has over {most:,} positions. "
                "For an opponent, give a search depth, such as opponent=2."
            )
    return graph, earliest


def _work_backwards(game: Game, graph: Graph) -> dict[Position, tuple[int, int]]:
    """The positions that are won or lost, each with its result and the moves that perfect play then takes.

    A position is won once one move leads to a lost one, and lost once all its moves lead to won ones.
    """
    parents: Graph = defaultdict(list)
    for position, children in graph.items():
        for child in children:
            parents[child].append(position)
    open_moves = {position: len(children) for position, children in graph.items()}
    decided = {end: (result, 0) for end in graph if not graph[end] and (result := game.result(end))}
    waiting = deque(decided)
    while waiting:
        child = waiting.popleft()
        result, moves = decided[child]
        for parent in parents[child]:
            open_moves[parent] -= 1
            if parent not in decided and (result == -1 or open_moves[parent] == 0):
                decided[parent] = -result, moves + 1
                waiting.append(parent)
    return decided


def _can_last(graph: Graph, moves: int) -> bool:
    """Whether some game has that many moves."""
    longest: dict[Position, int] = {}
    try:
        for position in TopologicalSorter(graph).static_order():
            longest[position] = max((1 + longest[child] for child in graph[position]), default=0)
    except CycleError:  # A position can repeat.
        return True
    return max(longest.values()) >= moves


def best_moves(game: Game, position: Position, knowledge: Mapping[Position, float] | int) -> list[int]:
    """The moves that keep the best result, according to `solve(game)` or to a search of that depth."""
    if isinstance(knowledge, Solution):
        knowledge = knowledge.ranks
    results = {}
    for move in game.legal_moves(position):
        after = game.next_position(position, move)
        results[move] = -(
            knowledge[after] if isinstance(knowledge, Mapping) else alpha_beta(game, after, knowledge - 1)
        )
    return [move for move, result in results.items() if result == max(results.values())]


class _ReachedTheLimit(Exception):
    pass


def losing_game(game: Game, player: Callable[[Position], int]) -> list[int] | None:
    """The moves of a game that the player loses, going first or second, or None if there is no such game.

    It tries every move of the opponent, so None is a proof for a player whose choice has no chance in it.
    """
    player = cache(player)
    try:
        return _find_loss(game, player, depth_first=True)  # In a large game, this finds a loss far sooner.
    except _ReachedTheLimit:  # A shorter way to the same position may leave enough moves for a loss.
        return _find_loss(game, player, depth_first=False)


def _find_loss(game: Game, player: Callable[[Position], int], depth_first: bool) -> list[int] | None:
    """Visits each position once with either side to move."""
    limit, seen = move_limit(game), set()
    for begins in (True, False):
        waiting: deque[tuple[Position, bool, list[int]]] = deque([(game.start, begins, [])])
        while waiting:
            position, players_turn, played = waiting.popleft()
            if (begins, position, players_turn) in seen:
                continue
            seen.add((begins, position, players_turn))
            result = game.result(position)
            if result == (-1 if players_turn else 1):
                return played
            if result is None and len(played) < limit:
                moves = [player(position)] if players_turn else game.legal_moves(position)
                following = [(game.next_position(position, m), not players_turn, [*played, m]) for m in moves]
                if depth_first:
                    waiting.extendleft(reversed(following))
                else:
                    waiting.extend(following)
            elif result is None and depth_first:
                raise _ReachedTheLimit
    return None
