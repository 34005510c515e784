"""Reads the runs in another tool's CSV log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from common.errors import UsageError
from common.runner import Sheet, key, looks_like_number, read_sheet
from envs._text import UNREADABLE

from .headings import Layout, column_flag, find_layouts, listed
from .series import Series
from .trace import Columns, View

_VALUES = ("reward", "step_reward", "y")
_COUNTS = ("step", "length", "episode")
SPLITS = ("env", "algo", "seed", "run")  # Each value in such a column is a run of its own.
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median", "min", "max", "std"}


@dataclass
class Table:
    """One run."""

    episodes: Columns  # "reward", and those of "step", "length", "seconds" and "episode" that the log has.
    points: Columns | None = None  # The evaluations or the scalar to draw, as "y".
    about: dict[str, str] = field(default_factory=dict)  # The run's value in each column of `SPLITS`.
    headings: dict[str, str] = field(default_factory=dict)  # The column that was read for each role.
    layout: Layout | None = None


def read_tables(path: Path, view: View, notes: list[str], steps_are_lengths: bool = False) -> list[Table]:
    sheet = read_sheet(path)
    layouts = find_layouts(sheet, view)
    _check_readable(sheet, [layout.run for layout in layouts if layout.run])
    if sheet.trim({place for layout in layouts for place in layout.places.values()}):
        notes.append(f"{path}: the last line is cut off, and is left out.")
    _refuse_summary(sheet)
    _drop_empty_rows(sheet, layouts, notes)

    tables = []
    for layout in layouts:
        places = layout.places
        if steps_are_lengths and "step" in places and not {"step", "length"} & view.named.keys():
            places["length"] = places.pop("step")
        _check_kind_of_rows(layout, view)
        numbers = sheet.numbers({role: places[role] for role in places if role not in SPLITS}, _COUNTS)
        for about, rows in _split_into_runs(layout, view):
            table = Table({}, None, about, {role: layout.headings[role] for role in about}, layout)
            for role in [role for role in _VALUES if role in places]:
                series = Series(layout, view, notes, role, numbers, rows)
                if not (columns := series.in_order()):
                    continue
                table.headings |= series.headings
                if role == "y":
                    table.points = columns
                else:
                    table.episodes = columns
            if table.episodes or table.points:
                tables.append(table)
    if not tables:
        raise UsageError(f"{path} holds no episodes.")
    return tables


def _refuse_summary(sheet: Sheet) -> None:
    """A row such as "Total" or "Mean" below the episodes would count as one of them."""
    *above, last = sheet.rows or [[]]
    for place, cell in enumerate(last):
        if above and key(cell) in _SUMMARIES and not any(row[place : place + 1] == [cell] for row in above):
            raise sheet.error(-1, f"the row {cell!r} is not an episode. Remove the line.")


def _drop_empty_rows(sheet: Sheet, layouts: list[Layout], notes: list[str]) -> None:
    """Drops the rows that hold no reward, unless the steps are counted from their lengths."""
    places = {layout.places[role] for layout in layouts for role in _VALUES if role in layout.places}
    first = layouts[0]
    if "step" not in first.places or first.steps_are_unclear:
        places |= {first.places[role] for role in ("step", "length") if role in first.places}
    filled = np.any([list(map(bool, sheet.column(place))) for place in places], axis=0)
    if not filled.all():
        notes.append(f"{sheet.path}: rows without a reward are left out ({np.sum(~filled):,}).")
        sheet.keep(np.flatnonzero(filled).tolist())


def _check_kind_of_rows(layout: Layout, view: View) -> None:
    """Refuses a log in which some rows are not episodes."""
    sheet, places = layout.sheet, layout.places
    others = {key(name): place for place, name in layout.free().items()}

    def cells(place: int) -> list[str]:
        return ["".join(row[place : place + 1]).strip() for row in sheet.rows]

    if key(layout.headings.get("reward", "")) == "value":
        for name in others.keys() & {"tag", "metric", "key", "name", "variable"}:
            if len(scalars := sorted(set(cells(others[name])))) > 1:
                raise UsageError(
                    f"{sheet.path} holds several scalars in one column ({listed(scalars)}). "
                    "Keep only the rows of the reward."
                )
    signs = sorted(others.keys() & {"action", "done"})
    if signs and "reward" in places.keys() - view.named.keys() and not places.keys() & {"episode", "length"}:
        steps = cells(places["step"])[:2] if "step" in places else []
        if steps in ([], ["0", "1"], ["1", "2"]) and len(set(cells(others[signs[0]]))) > 1:
            raise UsageError(
                f"{sheet.path} has a column {signs[0]}, so it seems to have a row for each step. Add a "
                "column episode, and use --column step_reward=NAME. If each row is an episode, use "
                "--column reward=NAME."
            )
    if not places.keys() & {"step", "episode"} and 0 not in [places.get(role) for role in _VALUES]:
        first = cells(0)
        if first[:2] in (["0", "1"], ["1", "2"]):  # The first column counts the rows.
            for row, cell in enumerate(first):
                if not looks_like_number(cell):
                    raise sheet.error(row, f"{cell!r:.40} is not an episode's number. Remove the line.")


def _check_readable(sheet: Sheet, labels: list[str]) -> None:
    for label in dict.fromkeys(labels):
        if UNREADABLE in label:
            raise UsageError(
                f"{sheet.path}: the name {label!r:.40} is not UTF-8. Save the file as CSV UTF-8."
            )


def _split_into_runs(layout: Layout, view: View) -> list[tuple[dict[str, str], np.ndarray]]:
    """What each run has in the columns of `SPLITS`, and its rows."""
    sheet, columns = layout.sheet, {}
    for role in SPLITS:
        cells = sheet.column(layout.places[role]) if role in layout.places else []
        counts = Counter(cells)
        # A new seed or run number in every row belongs to the episode. A number as env is a parallel one.
        incidental = len(counts) == len(cells) if role in ("seed", "run") else False
        if incidental and len(cells) > 1 and role not in view.named and not layout.places.keys() & _COUNTS:
            raise UsageError(
                f"{sheet.path} has a new {role} in every row. If each row is the score of a run, use "
                f"{column_flag(role, layout.headings[role])}. If it is an episode, use --column {role}=none."
            )
        incidental |= role == "env" and all(map(looks_like_number, filter(None, counts)))
        if any(cells) and (role in view.named or not incidental):
            if "" in counts:
                raise sheet.error(
                    cells.index(""), f"the {role} is empty. Fill it in, or use --column {role}=none."
                )
            _check_readable(sheet, cells)
            columns[role] = cells
    if not columns:
        return [({}, np.arange(len(sheet.rows)))]
    runs = defaultdict(list)
    for row, values in enumerate(zip(*columns.values(), strict=True)):
        runs[values].append(row)
    return [(dict(zip(columns, values, strict=True)), np.array(rows)) for values, rows in runs.items()]
