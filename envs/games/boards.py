"""Tic-tac-toe and Connect Four."""

from itertools import product
from operator import neg

import numpy as np

from .._drawing import draw_cells
from .._errors import BadInput, check_number
from .protocol import Position

_LONGEST_SIDE = 30


class _InARow:
    """A board, row by row from the top: 1 is a stone of the player who moves next, and −1 of the other."""

    bounds = (-1, 1)

    def __init__(self, rows: int, columns: int, in_a_row: int) -> None:
        self.rows, self.columns, self.in_a_row = rows, columns, in_a_row
        self.start: Position = (0,) * (rows * columns)
        lines = []
        for row, column, (down, right) in product(
            range(rows), range(columns), [(0, 1), (1, -1), (1, 0), (1, 1)]
        ):
            if row + down * (in_a_row - 1) < rows and 0 <= column + right * (in_a_row - 1) < columns:
                lines.append([(row + down * k) * columns + column + right * k for k in range(in_a_row)])
        self._lines, self._ones = np.array(lines), np.ones(in_a_row, np.float32)  # Each row: a line's cells.

    def result(self, position: Position) -> int | None:
        """Only the player who has just moved can have completed a line."""
        if -self.in_a_row in np.array(position, np.float32).take(self._lines).dot(self._ones).tolist():
            return -1
        return None if 0 in position else 0

    def picture(self, position: Position) -> np.ndarray:
        marks = self._marks(position)
        return draw_cells([[{"X": "@", "O": "S"}.get(mark, ".") for mark in row] for row in marks], marks)

    def _place(self, position: Position, cell: int) -> Position:
        turned = list(map(neg, position))
        turned[cell] = -1
        return tuple(turned)

    def _marks(self, position: Position) -> list[list[str]]:
        """X has made the first move, so it is X's turn when both have as many stones."""
        x = 1 if sum(position) == 0 else -1
        return np.reshape([{x: "X", -x: "O"}.get(cell, "") for cell in position], (self.rows, -1)).tolist()


class TicTacToe(_InARow):
    """A move is a cell, from 0 at the top left to 8 at the bottom right."""

    n_moves = 9

    def __init__(self) -> None:
        super().__init__(3, 3, 3)

    def legal_moves(self, position: Position) -> list[int]:
        return [cell for cell, stone in enumerate(position) if not stone]

    def next_position(self, position: Position, move: int) -> Position:
        return self._place(position, move)

    def text(self, position: Position) -> str:
        """An empty cell shows its number."""
        rows = enumerate(self._marks(position))
        lines = [" | ".join(mark or str(3 * row + k) for k, mark in enumerate(marks)) for row, marks in rows]
        return "\n--+---+--\n".join(lines)


class ConnectFour(_InARow):
    """A move is a column, from 0 at the left. The stone falls to the lowest empty cell."""

    def __init__(self, rows: int = 6, columns: int = 7, in_a_row: int = 4) -> None:
        check_number("rows", rows, 1, _LONGEST_SIDE, whole=True)
        check_number("columns", columns, 1, _LONGEST_SIDE, whole=True)
        check_number("in_a_row", in_a_row, 2, _LONGEST_SIDE, whole=True)
        if in_a_row > max(rows, columns):
            raise BadInput(
                f"No {in_a_row} stones fit in a row on a board of {rows} × {columns}. Lower in_a_row."
            )
        super().__init__(rows, columns, in_a_row)
        self.n_moves = columns

    def legal_moves(self, position: Position) -> list[int]:
        return [column for column in range(self.columns) if not position[column]]

    def next_position(self, position: Position, move: int) -> Position:
        row = position[move :: self.columns].count(0) - 1
        return self._place(position, row * self.columns + move)

    def text(self, position: Position) -> str:
        rows = [*self._marks(position), map(str, range(self.columns))]
        return "\n".join("".join((mark or ".").rjust(3) for mark in row) for row in rows)
