"""Reads a map of characters from a text file: a track or a maze."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ._drawing import Cell
from ._errors import BadInput
from ._text import read_text

MAX_BYTES = 100_000
MAX_SIDE = 100


def read_map(name: str | Path, kind: str, obstacle: Callable[[list[str]], str]) -> list[str]:
    """The rows of a bundled map of that kind, or of a file, all of one length.

    `obstacle` says why no finish can be reached from the start, or gives "" if one can.
    """
    bundled = {path.stem: path for path in (Path(__file__).parent / f"{kind}s").glob("*.txt")}
    path = bundled.get(str(name), Path(str(name)).expanduser())
    if not path.exists():
        raise BadInput(f"There is no {kind} file {path}. The bundled {kind}s: {', '.join(sorted(bundled))}.")
    lines = [line.rstrip() for line in read_text(path, MAX_BYTES).rstrip().split("\n")]
    _skip_size_line(path, lines)
    for number, line in enumerate(lines, 1):
        for column, character in enumerate(line, 1):
            if character not in "#.SFGsfg":
                floor = "track" if kind == "track" else "floor"
                raise BadInput(
                    f"{path}, line {number}, column {column}: unknown character {character!r}. "
                    f"A {kind} holds # (wall), . ({floor}), S (start) and F or G (finish)."
                )
    blank = next((index for index, line in enumerate(lines) if line), 0)
    height, width = len(lines) - blank, max(map(len, lines))
    if max(height, width) > MAX_SIDE:
        raise BadInput(f"{path} has {height} rows and {width} columns. The limit is {MAX_SIDE} of each.")
    rows = [line.upper().replace("G", "F").ljust(width, "#") for line in lines[blank:]]

    for mark, what in (("S", "start"), ("F", "finish")):
        if not find(rows, mark):
            raise BadInput(f"{path} has no {what}. Mark at least one cell with {mark}.")
    if reason := obstacle(rows):
        row, column = find(rows, "F")[0]
        raise BadInput(
            f"{path}, line {blank + row + 1}, column {column + 1}: the finish cannot be reached from the "
            f"start. {reason}"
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


def reachable(cells: Sequence[Cell], neighbours: Callable[[Cell], list[Cell]]) -> set[Cell]:
    seen, frontier = set(cells), list(cells)
    while frontier:
        new = set(neighbours(frontier.pop())) - seen
        seen |= new
        frontier += new
    return seen
