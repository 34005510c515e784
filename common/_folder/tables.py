"""Writes and reads a run's CSV files."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._storage.files import write_text
from ..errors import UsageError

EVALUATION_COLUMNS = ("step", "mean", "std", "seconds")


def csv_text(text: str) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_table(path: Path, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    """Has those columns, and then any others that the rows hold."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    lines: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    writer.writerows([csv_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    write_text(path, text.getvalue())


def column(rows: Sequence[dict[str, float]], name: str) -> np.ndarray:
    """The steps and the numbers of the rows that hold this name, as two rows of one array."""
    return np.array([(row["step"], row[name]) for row in rows if name in row]).reshape(-1, 2).T


def read_rows(path: Path) -> list[dict[str, float]]:
    """The rows of evaluations.csv or metrics.csv, each without its empty cells."""
    try:
        rows = csv.DictReader(path.read_text().splitlines())
        return [{name: float(cell) for name, cell in row.items() if cell} for row in rows]
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"{path} is damaged: {error}") from None
