"""Track files, and what a straight move across a track meets."""

from collections.abc import Sequence
from pathlib import Path

from ._drawing import Cell
from ._map import find, reachable, read_map


def read_track(track: str | Path) -> list[str]:
    return read_map(track, "track", _obstacle)


def drive(rows: Sequence[str], cell: Cell, up: int, right: int) -> Cell | None:
    """Where a move from the cell's centre stops: at its end, or on the finish. None is a crash."""

    def mark(row: int, column: int) -> str:
        return rows[row][column] if row >= 0 and column < len(rows[0]) else "#"

    row, column = cell
    climbed = crossed = 0
    while climbed < up or crossed < right:
        # The next row is entered at time (climbed + ½)/up, the next column at (crossed + ½)/right.
        row_time, column_time = (2 * climbed + 1) * right, (2 * crossed + 1) * up
        if row_time == column_time and mark(row - 1, column) == mark(row, column + 1) == "#":
            return None  # Two walls that touch at a corner leave no gap.
        if row_time <= column_time:
            row, climbed = row - 1, climbed + 1
        if column_time <= row_time:
            column, crossed = column + 1, crossed + 1
        if mark(row, column) == "#":
            return None
        if mark(row, column) == "F":
            break
    return row, column


def _obstacle(rows: Sequence[str]) -> str:
    """Tries moves of one cell only, because they reach every cell that faster moves reach."""

    def neighbours(cell: Cell) -> list[Cell]:
        return [end for up, right in ((1, 0), (0, 1), (1, 1)) if (end := drive(rows, cell, up, right))]

    cut_off = reachable(find(rows, "S"), neighbours).isdisjoint(find(rows, "F"))
    return "The car only moves up and to the right." if cut_off else ""
