"""The random walk: Sutton and Barto, examples 6.2, 7.1 and 9.1."""

from collections import Counter
from typing import Any

from ._drawing import Cell, draw
from ._errors import check_number
from ._tabular import GridWorld, Outcome

_ROW = 50  # A longer walk is drawn in several rows.


class RandomWalk(GridWorld):
    """States 1 to `length` lie between two ends, 0 and `length` + 1. The walk starts in the middle.

    The only action moves 1 to `jump` states left or right, all equally likely. A move that reaches or passes
    an end terminates the episode. The right end gives 1, and the left end `left_reward`.
    """

    def __init__(
        self, length: int = 5, jump: int = 1, left_reward: float = 0.0, render_mode: str | None = None
    ) -> None:
        check_number("length", length, 1, 100_000, whole=True)
        check_number("jump", jump, 1, min(length, 1_000_000 // length), whole=True)
        check_number("left_reward", left_reward, -(10**6), 10**6)
        self.length, self.jump, self.left_reward = length, jump, float(left_reward)
        start = (length + 1) // 2
        line = "F" + "." * (start - 1) + "S" + "." * (length - start) + "F"
        layout = [line[at : at + _ROW].ljust(min(len(line), _ROW), "#") for at in range(0, len(line), _ROW)]
        super().__init__(layout, length + 2, 1, [start], render_mode)

    def cell(self, state: int) -> Cell:
        return divmod(state, _ROW)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        ends = {0: self.left_reward, self.length + 1: 1.0}
        if state in ends:
            return [(1.0, state, 0.0, True)]
        moves = [move for move in range(-self.jump, self.jump + 1) if move]
        arrivals = Counter(min(max(state + move, 0), self.length + 1) for move in moves)
        return [(count / len(moves), to, ends.get(to, 0.0), to in ends) for to, count in arrivals.items()]

    def render(self) -> Any:
        return draw(self.render_mode, self.layout, [self.cell(self._path[-1])])
