"""Splits a CSV file into cells, as a program wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from envs._errors import BadInput
from envs._text import read_text

from ..errors import UsageError
from .numbers import BadNumber, looks_like_number, parse_columns

MAX_BYTES = 100_000_000
_MOST_LINES_ABOVE = 50
_COMMENTS = ("# ", "#{")  # A cell such as #DIV/0! is not a comment.


def key(heading: str) -> str:
    """The heading without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", heading).lower()


@dataclass
class Sheet:
    path: Path
    headings: list[str]
    delimiter: str
    above: str  # The text above the headings.
    open_line: int  # The number of the last line. A row stands there only if the last line end is missing.
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # The line number of each row.

    def column(self, place: int) -> list[str]:
        return [row[place].strip() for row in self.rows]

    def keep(self, rows: Sequence[int]) -> None:
        self.rows, self.lines = [self.rows[row] for row in rows], [self.lines[row] for row in rows]

    def error(self, row: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.lines[row]}: {problem}")

    def trim(self, places: Collection[int]) -> bool:
        """Checks that each row has these columns. Drops a last line that was cut off, and says if it did."""
        width, needed = max(place for place, name in enumerate(self.headings) if name) + 1, max(places) + 1
        cut_off = self.lines[-1:] == [self.open_line] and len(self.rows[-1]) < width
        if self.lines[-1:] == [self.open_line] and not cut_off and needed == width:
            numeric = [looks_like_number(row[:width][-1]) for row in self.rows[-2:]]
            cut_off = numeric == [True, False]
        if cut_off:
            del self.rows[-1], self.lines[-1]
        for index, row in enumerate(self.rows):
            if len(row) < needed or "".join(row[len(self.headings) :]).strip():
                raise self.error(
                    index,
                    f"{len(row)} cells under {width} headings. Remove the line; or, "
                    "if numbers have decimal commas, save with semicolons between cells.",
                )
        return cut_off

    def numbers(self, places: dict[str, int], counts: Collection[str]) -> dict[str, np.ndarray]:
        """These columns, with NaN for an empty cell. `counts` names those that hold whole numbers."""
        cells = {name: self.column(place) for name, place in places.items()}
        try:
            return parse_columns(cells, counts, self.delimiter)
        except BadNumber as bad:
            cell = cells[bad.column][bad.row]
            raise self.error(bad.row, f"the {bad.column} {cell!r:.40} {bad.problem}.") from None

    def check_filled(self, name: str, empty_rows: np.ndarray) -> None:
        if len(empty_rows):
            raise self.error(empty_rows[0], f"the {name} '' is not a finite number. Fill in the empty cell.")


def read_sheet(path: Path, is_known: Callable[[str], bool]) -> Sheet:
    """`is_known` recognises a heading that the caller expects. It tells the headings from a title."""
    try:
        text = read_text(path, MAX_BYTES)
    except BadInput as error:
        raise UsageError(str(error)) from None
    lines = io.StringIO(text)
    top = list(islice(lines, _MOST_LINES_ABOVE))
    start, delimiter, headings = _find_headings(top, is_known)
    sheet = Sheet(path, headings, delimiter, "".join(top[:start]), text.count("\n") + 1)

    lines.seek(sum(map(len, top[: start + 1])))
    reader, keys = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), list(map(key, headings))
    try:
        for row in reader:
            if not "".join(row).strip() or row[0].startswith(_COMMENTS):
                continue
            if row[0][:1].isalpha() and key(row[0]) == keys[0] and list(map(key, row)) == keys:
                continue  # A program that appends to its log may write the headings again.
            sheet.rows.append(row)
            sheet.lines.append(start + 1 + reader.line_num)
    except csv.Error as error:
        raise UsageError(f"{path}, line {start + 1 + reader.line_num}: {error}.") from None
    return sheet


def _find_headings(top: list[str], is_known: Callable[[str], bool]) -> tuple[int, str, list[str]]:
    """The line's index, its delimiter and its cells. Without a known heading, it is the first widest line."""
    found: tuple[int, str, list[str]] = (0, ",", [""])
    best = (False, 0)
    for index, line in enumerate(top):
        if not line.strip() or line.startswith(("#{", '"#{')):
            continue
        # The tab comes first, so that a file with one column is not split at its decimal commas.
        splits = {
            mark: next(csv.reader([line[:50_000]], delimiter=mark, skipinitialspace=True)) for mark in "\t,;|"
        }
        if best == (True, len(splits[found[1]])) and any(map(looks_like_number, splits[found[1]])):
            break  # The first row of numbers.
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        cells = [cell.strip() for cell in splits[delimiter]]
        known = any(map(is_known, cells)) and not any(map(looks_like_number, cells))
        if (known, len(cells)) > best or (known and len(cells) == best[1]):  # A title may name a column too.
            found, best = (index, delimiter, cells), (known, len(cells))
    return found
