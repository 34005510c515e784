"""Splits a CSV file into cells, as a program wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from common.errors import UsageError
from envs._errors import BadInput
from envs._text import read_text_with_gaps

from .numbers import BadNumber, parse_columns

MAX_BYTES = 100_000_000
NO_TITLE = "The headings must be in the first line: delete any title above them."
# What may stand above the headings: empty rows, and the line of JSON that begins a Monitor file.
_ABOVE = re.compile(r'[\s,;]*$|"?#\{')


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
        if cut_off:
            del self.rows[-1], self.lines[-1]
        for index, row in enumerate(self.rows):
            if len(row) < needed or "".join(row[len(self.headings) :]).strip():
                raise self.error(
                    index,
                    f"{len(row)} cells under {width} headings. Remove the line; or, if numbers have "
                    f"decimal commas, save with semicolons between cells. {NO_TITLE}",
                )
        return cut_off

    def numbers(self, places: dict[str, int], counts: Collection[str]) -> dict[str, np.ndarray]:
        """These columns, with NaN for an empty cell. `counts` names those that hold whole numbers."""
        names, cells = list(places), [self.column(place) for place in places.values()]
        try:
            columns = parse_columns(cells, [names.index(n) for n in counts if n in places], self.delimiter)
        except BadNumber as bad:
            cell = cells[bad.column][bad.row]
            raise self.error(bad.row, f"the {names[bad.column]} {cell!r:.40} {bad.problem}.") from None
        return dict(zip(names, columns, strict=True))

    def check_filled(self, name: str, empty_rows: np.ndarray) -> None:
        if len(empty_rows):
            raise self.error(empty_rows[0], f"the {name} is missing. Fill in the cell.")


def read_sheet(path: Path) -> Sheet:
    """Excel's plain CSV is in the computer's own code page. Its numbers read the same in all of them."""
    try:
        text = read_text_with_gaps(path, MAX_BYTES)
    except BadInput as error:
        raise UsageError(str(error)) from None
    above = "".join(takewhile(_ABOVE.match, io.StringIO(text)))
    table, skipped = text[len(above) :], above.count("\n")
    delimiter = _delimiter(table[:2000].partition("\n")[0])
    reader = csv.reader(io.StringIO(table), delimiter=delimiter, skipinitialspace=True)
    try:
        headings = next(reader, [])
        sheet = Sheet(path, [cell.strip() for cell in headings], delimiter, above, text.count("\n") + 1)
        for row in reader:
            # A program that appends to its log may write the first lines again.
            if "".join(row).strip() and row != headings and not row[0].startswith("#{"):
                sheet.rows.append(row)
                sheet.lines.append(skipped + reader.line_num)
    except csv.Error as error:
        raise UsageError(f"{path}, line {skipped + reader.line_num}: {error}.") from None
    return sheet


def _delimiter(headings: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]  # Between semicolons, a heading may hold a comma without quotes.
    try:
        return sniffer.sniff(headings, "\t;,").delimiter
    except csv.Error:  # There is one column, which must not be split at its decimal commas.
        return "\t"
