"""The spreadsheet of a class."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from common.errors import UsageError
from common.runner import write_table

NOT_MARKED = "not marked"
_CREDIT = {"ok": 1.0, "differs": 0.5, "to write": 0.0, "FAILED": 0.0}  # Only a teacher can judge any other.
_FOLDERS = re.compile(r"""(?<![\w.)\]…])(?:/|[A-Za-z]:\\+)(?:[^\s/\\'"]+[/\\]+)+""")  # Of an absolute path.


@dataclass
class Row:
    folder: str
    assigned: dict[str, str]  # The result of each function.
    others: dict[str, str] = field(default_factory=dict)  # That of any other part that is not right.
    reasons: list[str] = field(default_factory=list)

    @property
    def score(self) -> int | None:
        """None where it was not marked in full. What was not assigned can only lower it."""
        results = [*self.assigned.values(), *(each for each in self.others.values() if each != "untested")]
        if not _CREDIT.keys() >= set(results):
            return None
        credits = [100 * _CREDIT[each] for each in results]
        return int(min(mean(credits[: len(self.assigned)]), mean(credits)))


def without_paths(text: str, folder: Path) -> str:
    """An error may name places on the teacher's computer. Those in the marked folder become relative."""
    places = {folder.parent, Path(__file__).parents[2], Path(sys.prefix), Path.cwd(), Path.home()}
    replacements = {f"{folder}{os.sep}": ""} | {str(place): "…" for place in places if len(place.parts) > 2}
    for place in sorted(replacements, key=len, reverse=True):  # These may hold spaces.
        for spelling in (place, repr(place)[1:-1]):
            text = text.replace(spelling, replacements[place])
    return _FOLDERS.sub("…/", text)


def write_sheet(path: Path, rows: list[Row], functions: Sequence[str]) -> None:
    lines = [
        {"folder": _as_text(row.folder), "score": row.score, "reasons": _as_text(" | ".join(row.reasons))}
        | row.assigned
        for row in rows
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(path, lines, ["folder", "score", "reasons", *functions], for_excel=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _as_text(text: str) -> str:
    """A spreadsheet would take "007" for a number, and "3-4" for a date. After a ' it leaves them alone."""
    text = text.encode(errors="replace").decode()  # A file's name may be in another encoding.
    return f"'{text}" if text[:1].isdigit() else text
