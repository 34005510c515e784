"""Tiny games with known answers. The players take turns, and a last move's reward is its player's result."""

from typing import Any

from envs.games import GameEnv, Position

from .problems import END, Behaviour, Outcomes, Problem


def _game(name: str, story: str, moves: dict[int, tuple[Any, Any]], **answers: Any) -> Problem:
    """A move is the number of the next position, or its player's result: "win", "draw" or "loss"."""
    results = {"win": 1, "draw": 0, "loss": -1}

    def outcomes(move: Any) -> Outcomes:
        return [(results[move], END) if move in results else (0, move)]

    return Problem(
        name, story, 1.0, {at: (outcomes(a), outcomes(b)) for at, (a, b) in moves.items()}, **answers
    )


WINNING_MOVE = _game(
    "winning move",
    "One move wins at once, and the other loses.",
    {0: (1, 1), 1: ("loss", "win")},
    best={1: 1},
)
WHOSE_RESULT = _game(
    "whose result",
    "Whatever is played, the third move wins. So the first player wins, and the second loses.",
    {0: (1, 1), 1: (2, 2), 2: ("win", "win")},
    values={0: 1, 1: -1, 2: 1},
    tolerance=0.3,
)
REPLY = _game(
    "the opponent's reply",
    "After move 0 the opponent can win or lose. After move 1 the opponent can only draw.",
    {0: (1, 2), 1: ("loss", "win"), 2: ("draw", "draw")},
    best={0: 1, 1: 1},
)
_STONES = 11
NIM = _game(
    "beyond the search",
    f"Of {_STONES} stones, each move takes one or two, and the last stone wins. Leave a multiple of three.",
    {
        taken: (taken + 1 if taken < _STONES - 1 else "win", taken + 2 if taken < _STONES - 2 else "win")
        for taken in range(_STONES)
    },
    best={taken: (_STONES - taken) % 3 - 1 for taken in range(_STONES - 1) if (_STONES - taken) % 3},
    effort=2,
)
GAMES = (WINNING_MOVE, WHOSE_RESULT, REPLY, NIM)


class _ProblemGame:
    """A position is a state's number. −1, −2 and −3 are ends: the next player's loss, draw and win."""

    n_moves = 2
    start: Position = (0,)

    def __init__(self, problem: Problem) -> None:
        self._moves, self.bounds = problem.moves, (-3, len(problem.moves) - 1)

    def legal_moves(self, position: Position) -> list[int]:
        return [0, 1]

    def next_position(self, position: Position, move: int) -> Position:
        ((reward, following),) = self._moves[position[0]][move]
        return (int(reward) - 2 if following is None else following,)

    def result(self, position: Position) -> int | None:
        return -position[0] - 2 if position[0] < 0 else None


class GameProblemEnv(GameEnv):
    def __init__(self, problem: Problem, continuous: bool, behaviour: Behaviour) -> None:
        super().__init__(_ProblemGame(problem), first="agent")

    def observe(self, state: int) -> Position:
        return (state,)
