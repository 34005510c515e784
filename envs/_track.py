"""Track files, and what a straight move across a track meets."""

import re
from collections.abc import Sequence
from pathlib import Path

from ._drawing import Cell
from ._errors import BadInput
from ._text import read_text

BUNDLED = Path(__file__).parent / "tracks"
MAX_BYTES = 100_000
MAX_SIDE = 100


def read_track(track: str | Path) -> list[str]:
    """The rows of a bundled track or of a file, all of one length."""
    bundled = {path.stem: path for path in BUNDLED.glob("*.txt")}
    path = bundled.get(str(track), Path(str(track)).expanduser())
    if not path.exists():
        raise BadInput(f"There is no track file {path}. The bundled tracks: {', '.join(sorted(bundled))}.")
    lines = [line.rstrip() for line in read_text(path, MAX_BYTES).rstrip().split("\n")]
    _skip_size_line(path, lines)
    for number, line in enumerate(lines, 1):
        for column, character in enumerate(line, 1):
            if character not in "#.SFsf":
                raise BadInput(
                    f"{path}, line {number}, column {column}: unknown character {character!r}. "
                    "A track holds # (wall), . (track), S (start) and F (finish)."
                )
    blank = next((index for index, line in enumerate(lines) if line), 0)
    height, width = len(lines) - blank, max(map(len, lines))
    if max(height, width) > MAX_SIDE:
        raise BadInput(f"{path} has {height} rows and {width} columns. The limit is {MAX_SIDE} of each.")
    rows = [line.upper().ljust(width, "#") for line in lines[blank:]]

    for mark, name in (("S", "start"), ("F", "finish")):
        if not find(rows, mark):
            raise BadInput(f"{path} has no {name}. Mark at least one cell with {mark}.")
    if not _can_finish(rows):
        row, column = find(rows, "F")[0]
        raise BadInput(
            f"{path}, line {blank + row + 1}, column {column + 1}: the finish cannot be reached from the "
            "start. The car only moves up and to the right."
        )
    return rows


def _skip_size_line(path: Path, lines: list[str]) -> None:
    """Some track files begin with their size, as in "5,8". That line is made blank if it fits the map."""
    first = next((index for index, line in enumerate(lines) if line), 0)
    size = re.fullmatch(r"\s*(\d{1,9})(?:\s*[,;x×]\s*|\s+)(\d{1,9})", lines[first], re.IGNORECASE)
    rows = "\n".join(lines[first + 1 :]).lstrip("\n").split("\n")
    if size is None or any(map(str.isdigit, rows[0])):  # A map of digits has no size line to skip.
        return
    height, width = len(rows), max(map(len, rows))
    if sorted(map(int, size.groups())) != sorted([height, width]):
        raise BadInput(
            f"{path}, line {first + 1}: the size line {lines[first]!r} does not fit the {height} rows and "
            f"{width} columns below it. Check that the map is complete, and remove that line."
        )
    lines[first] = ""


def find(rows: Sequence[str], marks: str) -> list[Cell]:
    return [
        (row, column) for row, line in enumerate(rows) for column, mark in enumerate(line) if mark in marks
    ]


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


def _can_finish(rows: Sequence[str]) -> bool:
    """Tries moves of one cell only, because they reach every cell that faster moves reach."""
    seen = set(find(rows, "S"))
    frontier = list(seen)
    while frontier:
        cell = frontier.pop()
        for up, right in ((1, 0), (0, 1), (1, 1)):
            end = drive(rows, cell, up, right)
            if end is not None and end not in seen:
                seen.add(end)
                frontier.append(end)
    return not seen.isdisjoint(find(rows, "F"))
