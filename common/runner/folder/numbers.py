"""Numbers as spreadsheets write them: 1,234.5 or 1.234,5 or 1 234,5."""

import math
import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

_SPELLING = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " "})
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
    def __init__(self, column: int, row: int, problem: str) -> None:
        self.column, self.row, self.problem = column, row, problem


def looks_like_number(cell: str) -> bool:
    return any(math.isfinite(_value(cell.strip(), mark)) for mark in _NUMBER)


def parse_columns(columns: list[list[str]], counts: Collection[int], delimiter: str) -> np.ndarray:
    """One row of numbers for each column. An empty cell gives NaN, and so does "nan".

    All cells must have the same decimal mark. `counts` are the columns that should hold whole numbers.
    """
    counted = np.isin(np.arange(len(columns)), list(counts))[:, None]
    if delimiter != ";":
        with suppress(ValueError):  # As programs write numbers.
            plain = np.array([[cell or "nan" for cell in cells] for cells in columns], dtype=float)
            if not np.isinf(plain).any() and not (counted & (plain % 1 > 0)).any():
                return plain

    readings = [np.array([[_value(cell, mark) for cell in cells] for cells in columns]) for mark in _NUMBER]
    numbers, other = sorted(readings, key=lambda reading: np.isinf(reading).sum())
    _refuse(np.isinf(numbers) & np.isinf(other), "is not a finite number")
    _refuse(np.isinf(numbers), "has another decimal mark than the other numbers")
    doubtful = np.isfinite(other) & (numbers != other)
    if np.isinf(other).any():  # Some cells settle the mark. A count such as 1.200 would contradict them.
        doubtful &= counted & (numbers % 1 > 0)
    _refuse(doubtful, _AMBIGUOUS)
    return numbers


def _value(cell: str, mark: str) -> float:
    """Infinity stands for a cell that is no number with this decimal mark."""
    cell = cell.translate(_SPELLING)
    if cell.lower() in ("", "nan"):
        return math.nan
    if not _NUMBER[mark].fullmatch(cell):
        return math.inf
    return float(cell.replace(_OTHER[mark], "").replace(" ", "").replace(mark, "."))


def _refuse(wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        row, column = np.argwhere(wrong.T)[0]
        raise BadNumber(column, row, problem)
