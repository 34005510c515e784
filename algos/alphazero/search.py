"""Monte Carlo tree search. With `rollouts` in place of a network, it is plain MCTS."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from common.env import Game, Position
from envs.games import move_limit

# For each position: a prior for every move, and a value for the player who moves next.
Evaluator = Callable[[list[Position]], tuple[np.ndarray, np.ndarray]]


class Node:
    """A position, and what the search knows of its moves. Each list has one entry for each legal move."""

    def __init__(self, game: Game, position: Position, moves_left: float = math.inf) -> None:
        self.position, self.result, self.moves_left = position, game.result(position), moves_left
        if self.result is None and moves_left <= 0:
            self.result = 0  # A game that reaches its limit is a draw.
        self.moves = game.legal_moves(position) if self.result is None else []
        self.priors: list[float] = []  # P. It is empty until the node has been evaluated.
        self.visits = [0] * len(self.moves)  # N
        self.values = [0.0] * len(self.moves)  # Q, for the player who moves here
        self.children: dict[int, Node] = {}


def puct_choice(node: Node, c: float) -> int:
    """Gives argmax Q + c·P·√(1 + ΣN) / (1 + N), as an index into the node's moves.

    That is a move that has done well, or one that is likely and little tried.
    """
    scale = c * math.sqrt(1 + sum(node.visits))
    scores = [q + scale * p / (1 + n) for q, p, n in zip(node.values, node.priors, node.visits, strict=True)]
    return scores.index(max(scores))


def descend(game: Game, node: Node, c: float) -> tuple[list[tuple[Node, int]], Node]:
    """Gives the path of (node, choice) from the root to a leaf, and that leaf.

    A leaf has no priors: it is a new position, which joins the tree here, or the end of a game.
    """
    path = []
    while node.priors:
        choice = puct_choice(node, c)
        path.append((node, choice))
        if choice not in node.children:
            position = game.next_position(node.position, node.moves[choice])
            node.children[choice] = Node(game, position, node.moves_left - 1)
        node = node.children[choice]
    return path, node


def back_up(path: list[tuple[Node, int]], value: float) -> None:
    """Takes the leaf's value for the player who moves there, and updates N and Q along the path.

    Each Q is the mean of the values found below it. One player's gain is the other's loss.
    """
    for node, choice in reversed(path):
        value = -value
        node.visits[choice] += 1
        node.values[choice] += (value - node.values[choice]) / node.visits[choice]


def expand(leaves: list[Node], evaluate: Evaluator) -> list[float]:
    """Gives each leaf's value. All that are not the end of a game get their priors, in one batch."""
    values = {leaf: float(leaf.result) for leaf in leaves if leaf.result is not None}
    new = [leaf for leaf in leaves if leaf.result is None]
    if new:
        priors, estimates = evaluate([leaf.position for leaf in new])
        for leaf, row, estimate in zip(new, priors.tolist(), estimates.tolist(), strict=True):
            total = sum(row[move] for move in leaf.moves) or 1.0
            leaf.priors = [row[move] / total for move in leaf.moves]
            values[leaf] = estimate
    return [values[leaf] for leaf in leaves]


def search(
    game: Game,
    positions: Sequence[Position],
    evaluate: Evaluator,
    simulations: int,
    c: float = 1.5,
    noisy: Callable[[list[float]], list[float]] | None = None,
    moves_left: Sequence[int] | None = None,
) -> list[Node]:
    """Grows a tree from each position, and gives their roots.

    `noisy` changes the roots' priors. `moves_left` says how far each position is from the game's limit.
    """
    moves_left = moves_left or [move_limit(game)] * len(positions)
    roots = [Node(game, position, left) for position, left in zip(positions, moves_left, strict=True)]
    expand(roots, evaluate)
    if noisy:
        for root in roots:
            root.priors = noisy(root.priors)
    for _ in range(simulations):
        paths, leaves = zip(*(descend(game, root, c) for root in roots), strict=True)
        for path, value in zip(paths, expand(list(leaves), evaluate), strict=True):
            back_up(path, value)
    return roots


def best_move(root: Node) -> int:
    """Gives the root's most visited move. Among equals, it is the one with the highest value."""
    return max(zip(root.visits, root.values, root.moves, strict=True))[2]


def rollouts(game: Game, rng: np.random.Generator) -> Evaluator:
    """Gives an evaluator that knows nothing but the rules."""

    def play_out(position: Position) -> int:
        """Gives the result of one random game from there, for the player who moves first."""
        sign = 1
        for _ in range(move_limit(game) + 1):
            if (result := game.result(position)) is not None:
                return sign * result
            moves = game.legal_moves(position)
            position, sign = game.next_position(position, moves[int(rng.integers(len(moves)))]), -sign
        return 0

    def evaluate(positions: list[Position]) -> tuple[np.ndarray, np.ndarray]:
        """Gives the same prior for all moves, and one random game's result as each value."""
        return np.ones((len(positions), game.n_moves)), np.array([play_out(each) for each in positions])

    return evaluate
