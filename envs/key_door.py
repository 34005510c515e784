"""Four rooms and one reward: a small relative of the first screen of Montezuma's Revenge."""

from typing import Any

from ._drawing import Cell, draw
from ._tabular import GridWorld, Outcome
from .maze import MOVES

LAYOUT = (
    "###########",
    "#S...#....#",
    "#....+....#",
    "#....#...K#",
    "##+#####+##",
    "#....#....#",
    "#....+....#",
    "#D...#....#",
    "###########",
)


class KeyDoor(GridWorld):
    """Fetch the key (K), then walk to the door (D), which gives reward 1 and ends the episode.

    The state numbers the free cells, once without the key and once with it.
    The goals are the landmarks in reading order: four doorways (+), the key and the door.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        marks = {(row, column): mark for row, line in enumerate(LAYOUT) for column, mark in enumerate(line)}
        self._cells = [cell for cell, mark in marks.items() if mark != "#"]
        self._landmarks = [cell for cell, mark in marks.items() if mark in "+KD"]
        self.n_goals = len(self._landmarks)
        starts = [index for index, cell in enumerate(self._cells) if marks[cell] == "S"]
        super().__init__(LAYOUT, 2 * len(self._cells), len(MOVES), starts, render_mode)

    def goal_reached(self, observation: int, goal: int) -> bool:
        return self.cell(observation) == self._landmarks[goal]

    def cell(self, state: int) -> Cell:
        return self._cells[state % len(self._cells)]

    def has_key(self, state: int) -> bool:
        return state >= len(self._cells)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        row, column = self.cell(state)
        if self.has_key(state) and LAYOUT[row][column] == "D":
            return [(1.0, state, 0.0, True)]
        down, right = MOVES[action]
        if LAYOUT[row + down][column + right] != "#":
            row, column = row + down, column + right
        has_key = self.has_key(state) or LAYOUT[row][column] == "K"
        opened = has_key and LAYOUT[row][column] == "D"
        return [(1.0, has_key * len(self._cells) + self._cells.index((row, column)), float(opened), opened)]

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        state, reward, terminated, truncated, _ = super().step(action)
        return state, reward, terminated, truncated, {"is_success": terminated}

    def render(self) -> Any:
        layout = [row.replace("K", ".") for row in LAYOUT] if self.has_key(self._path[-1]) else LAYOUT
        return draw(self.render_mode, layout, [self.cell(state) for state in self._path])
