"""Numbers as spreadsheets write them: with decimal commas, and with marks between thousands."""

import math
import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

_SPELLING = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "’": " ", "'": " "})
_OTHER = {".": ",", ",": "."}
# For each decimal mark, a number: its digits may be grouped in threes by the other mark or by spaces.
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{other} ]\d{{3}})+|(?=[{mark}]\d))(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_AMBIGUOUS = (
    "could have decimals or thousands. Save the file without thousands separators, with commas between "
    "cells and points for decimals"
)


class BadNumber(Exception):
    def __init__(self, column: str, row: int, problem: str) -> None:
        self.column, self.row, self.problem = column, row, problem


def looks_like_number(cell: str) -> bool:
    return any(pattern.fullmatch(_tidy(cell)) for pattern in _NUMBER.values())


def parse_columns(
    columns: dict[str, list[str]], counts: Collection[str], delimiter: str
) -> dict[str, np.ndarray]:
    """One decimal mark holds for the whole file. An empty cell gives NaN."""
    if delimiter != ";":
        with suppress(ValueError):  # The usual case, quickly.
            numbers = {name: np.array(cells, dtype=float) for name, cells in columns.items()}
            if all(np.isfinite(values).all() for values in numbers.values()) and not any(
                (numbers[name] % 1).any() for name in numbers if name in counts
            ):
                return numbers

    tidy = {name: [_tidy(cell) for cell in cells] for name, cells in columns.items()}
    mark = _decimal_mark(tidy, counts, delimiter)
    table = str.maketrans({_OTHER[mark]: None, " ": None, mark: "."})
    numbers = {}
    for name, cells in tidy.items():
        for row, cell in enumerate(cells):
            if cell and not (_NUMBER[mark].fullmatch(cell) and math.isfinite(float(cell.translate(table)))):
                other = (
                    f" with the decimal mark {mark!r} of the other rows" if looks_like_number(cell) else ""
                )
                raise BadNumber(name, row, f"is not a finite number{other}")
        numbers[name] = np.array([cell.translate(table) or "nan" for cell in cells], dtype=float)
        # Many programs write the count 1 as 1.000, but those put no semicolons between cells.
        if name in counts and (delimiter == ";" or mark == "," or (numbers[name] % 1 > 0).any()):
            marked = [row for row, cell in enumerate(cells) if mark in cell]
            if marked and all(_NUMBER[_OTHER[mark]].fullmatch(cell) for cell in cells if cell):
                raise BadNumber(name, marked[0], _AMBIGUOUS)
    return numbers


def _tidy(cell: str) -> str:
    cell = cell.translate(_SPELLING).strip()
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell  # (5) means -5.


def _decimal_mark(columns: dict[str, list[str]], counts: Collection[str], delimiter: str) -> str:
    """The first cell that fits only one mark decides. Without such a cell, a count such as 1.200 does."""
    unclear = by_count = None
    for name, cells in columns.items():
        for row, cell in enumerate(cells):
            if "." in cell or "," in cell:
                marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
                if len(marks) == 1:
                    return marks[0]
                if marks and name in counts and not cell.endswith("000"):  # A count has no fraction.
                    by_count = by_count or ("," if "." in cell else ".")
                if marks and ("," in cell or delimiter == ";"):
                    unclear = unclear or (name, row)
    if unclear and not by_count:
        raise BadNumber(*unclear, _AMBIGUOUS)
    return by_count or "."
