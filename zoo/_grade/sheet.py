"""The spreadsheet of a class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from common._folder.tables import write_table
from common.errors import UsageError

from .._check.marks import CREDIT


@dataclass
class Row:
    folder: str
    marks: dict[str, str]  # The result of each assigned function, and of any other part that is not right.
    reasons: list[str] = field(default_factory=list)

    @property
    def score(self) -> int:
        return int(100 * sum(CREDIT.get(result, 0) for result in self.marks.values()) / len(self.marks))


def write_sheet(path: Path, rows: list[Row], functions: Sequence[str]) -> None:
    lines = [
        {"folder": _as_text(row.folder), "score": row.score, "reasons": " | ".join(row.reasons)}
        | {name: row.marks[name] for name in functions}
        for row in rows
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(path, lines, ["folder", "score", "reasons", *functions], for_excel=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _as_text(name: str) -> str:
    """A spreadsheet would take "007" for a number, and "3-4" for a date. After a ' it leaves them alone."""
    return f"'{name}" if name[0].isdigit() else name
