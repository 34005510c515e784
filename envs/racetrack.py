"""The racetrack: Sutton and Barto, exercise 5.12."""

from pathlib import Path

from ._drawing import Cell
from ._errors import check_number
from ._map import find
from ._tabular import GridWorld, Outcome
from ._track import drive, read_track

SPEEDS = 5  # Each component of the velocity is 0 to 4.
COAST = 4  # The action that changes neither component.


class Racetrack(GridWorld):
    """Drive from the start line to the finish line. Every step costs 1.

    Action `3·(a + 1) + (b + 1)` adds a to the speed upwards and b to the speed to the right. With probability
    `noise` it has no effect. A crash puts the car on a random start cell, at rest.
    `track` is "small", "large" or the path of a file.
    """

    def __init__(
        self, track: str | Path = "small", noise: float = 0.1, render_mode: str | None = None
    ) -> None:
        check_number("noise", noise, 0, 1)
        layout = read_track(track)
        self.noise = noise
        self._cells = find(layout, ".SF")
        self._numbers = {cell: number for number, cell in enumerate(self._cells)}
        starts = [self.encode(cell, 0, 0) for cell in find(layout, "S")]
        super().__init__(layout, len(self._cells) * SPEEDS**2, 9, starts, render_mode)

    def encode(self, cell: Cell, up: int, right: int) -> int:
        """The state of a car on that cell with that velocity."""
        return (self._numbers[cell] * SPEEDS + up) * SPEEDS + right

    def cell(self, state: int) -> Cell:
        return self._cells[state // SPEEDS**2]

    def velocity(self, state: int) -> tuple[int, int]:
        return divmod(state % SPEEDS**2, SPEEDS)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        row, column = self.cell(state)
        if self.layout[row][column] == "F":
            return [(1.0, state, 0.0, True)]
        outcomes = self._move(state, action, 1 - self.noise) + self._move(state, COAST, self.noise)
        return [outcome for outcome in outcomes if outcome[0] > 0]

    def _move(self, state: int, action: int, probability: float) -> list[Outcome]:
        row, column = self.cell(state)
        up, right = self.velocity(state)
        new_up = min(max(up + action // 3 - 1, 0), SPEEDS - 1)
        new_right = min(max(right + action % 3 - 1, 0), SPEEDS - 1)
        if new_up or new_right or self.layout[row][column] == "S":  # It can only stop on the start line.
            up, right = new_up, new_right
        end = drive(self.layout, (row, column), up, right)
        if end is None:
            return [(probability / len(self.starts), start, -1.0, False) for start in self.starts]
        return [(probability, self.encode(end, up, right), -1.0, self.layout[end[0]][end[1]] == "F")]
