"""Reads a CSV log of episodes, as a program wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from common.errors import UsageError
from envs._errors import BadInput
from envs._text import read_text

from .numbers import BadNumber, looks_like_number, parse_columns

MAX_BYTES = 100_000_000
_MOST_LINES_ABOVE = 50
# The headings that each column may have, without case, spaces and punctuation. Earlier ones win.
_HEADINGS = {
    "reward": ("reward", "r", "rewards", "return", "episodereward", "episodereturn", "episodicreturn",
               "totalreward", "epreward", "epreturn", "returns", "score", "value"),
    "step": ("step", "globalstep", "totalsteps", "totaltimesteps", "timestep", "steps", "timesteps"),
    "length": ("length", "l", "episodelength", "episodiclength", "eplength", "eplen"),
    "seconds": ("seconds", "t"),
    "episode": ("episode", "episodes", "ep"),
}  # fmt: skip
_COUNTS = ("step", "length", "episode")


class NoRewardColumn(UsageError):
    pass


@dataclass
class Table:
    columns: dict[str, np.ndarray]  # Always "reward"; the other keys of `_HEADINGS` where the file has them.
    above: str = ""  # The text above the header.
    notes: list[str] = field(default_factory=list)


def read_table(path: Path, reward_heading: str | None = None) -> Table:
    try:
        text = read_text(path, MAX_BYTES)
    except BadInput as error:
        raise UsageError(str(error)) from None
    lines = io.StringIO(text)
    top = list(islice(lines, _MOST_LINES_ABOVE))
    headings = _HEADINGS | ({"reward": (reward_heading,)} if reward_heading else {})
    number, delimiter, header = _find_header(path, top, headings["reward"])
    places = _places(path, header, headings)
    table = Table({}, "".join(top[:number]))

    lines.seek(sum(map(len, top[: number + 1])))
    cells: dict[str, list[str]] = {name: [] for name in places}
    line_numbers: list[int] = []
    last_line = text.count("\n") + 1  # No row has this number unless the file lacks its last line end.
    width = max(index for index, heading in enumerate(header) if heading) + 1
    reader, without_reward = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            line = number + 1 + reader.line_num
            if not "".join(row).strip() or row[0].startswith(("# ", "#{")):  # #DIV/0! is no comment.
                continue
            if row[0][:1].isalpha() and _keys(row) == header:
                continue
            if line == last_line and (
                len(row) < width or not all(looks_like_number(row[i]) for i in places.values())
            ):
                table.notes.append(f"{path}: the last line is cut off, and is left out.")
                continue
            if len(row) <= max(places.values()) or "".join(row[len(header) :]).strip():
                raise UsageError(
                    f"{path}, line {line}: {len(row)} cells under {width} headings. Remove the line; or, "
                    "if numbers have decimal commas, save with semicolons between cells."
                )
            if not row[places["reward"]].strip() and not places.keys() & {"length", "steps or length"}:
                without_reward += 1
                continue
            if line == last_line and places["reward"] == len(row) - 1:
                table.notes.append(
                    f"{path} has no last line end. If it was cut off, its last reward is wrong."
                )
            line_numbers.append(line)
            for name, index in places.items():
                cells[name].append(row[index])
        cells = {
            name: column for name, column in cells.items() if name == "reward" or any(column) or not column
        }
        table.columns = parse_columns(cells, _COUNTS, delimiter)
    except csv.Error as error:
        raise UsageError(f"{path}, line {number + 1 + reader.line_num}: {error}.") from None
    except BadNumber as bad:
        cell = cells[bad.column][bad.row]
        raise UsageError(
            f"{path}, line {line_numbers[bad.row]}: the {bad.column} {cell!r:.40} {bad.problem}."
        ) from None
    if without_reward:
        table.notes.append(f"{path}: rows without a reward are left out ({without_reward:,}).")
    _put_in_order(path, table, line_numbers, last_line)
    return table


def _keys(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "", cell).lower() for cell in cells]


def _find_header(path: Path, top: list[str], rewards: tuple[str, ...]) -> tuple[int, str, list[str]]:
    """The line's index, the delimiter and the headings. A title may name a reward too: the last wins."""
    found = None
    for number, line in enumerate(top):
        if line.startswith(("#{", '"#{')):
            continue
        splits = {
            mark: next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True), [])
            for mark in "\t,;|"
        }
        # A single column splits by nothing: a tab.
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        header = _keys(splits[delimiter])
        if any(key in rewards for key in header) or (
            len(rewards) > 1 and any("reward" in key for key in header)
        ):
            if found is None or len(header) >= len(found[2]):
                found = number, delimiter, header
        elif (
            found and any(map(looks_like_number, splits[found[1]])) and len(splits[found[1]]) == len(found[2])
        ):
            break
    if found is None:
        raise NoRewardColumn(f"{path} has no reward column. Head one with {rewards[0]}.")
    return found


def _places(path: Path, header: list[str], headings: dict[str, tuple[str, ...]]) -> dict[str, int]:
    places = {}
    for name, spellings in headings.items():
        matches = next(
            ([i for i, key in enumerate(header) if key == word] for word in spellings if word in header), []
        )
        if name == "reward" and (not matches or header[matches[0]] in ("score", "value")):
            matches = [index for index, key in enumerate(header) if "reward" in key] or matches
        if len(matches) > 1:
            names = ", ".join(header[index] for index in matches)
            raise UsageError(
                f"{path}: several columns could be the {name} ({names}). Head just one with {name}."
            )
        if matches:
            places[name] = matches[0]
    if "step" in places and header[places["step"]] in ("steps", "timesteps") and "length" not in places:
        places["steps or length"] = places.pop("step")
    return places


def _put_in_order(path: Path, table: Table, line_numbers: list[int], last_line: int) -> None:
    """Oldest episode first, with `step` as the running total."""
    columns = table.columns
    counter = next((columns[name] for name in ("episode", "step", "seconds") if name in columns), None)
    if (
        counter is not None
        and len(counter) > 1
        and (np.diff(counter) <= 0).all()
        and counter[0] > counter[-1]
    ):
        columns, line_numbers = {name: values[::-1] for name, values in columns.items()}, line_numbers[::-1]
    if "steps or length" in columns:  # Scripts use the heading "steps" for both. A total only ever rises.
        values = columns.pop("steps or length")
        columns["step" if (np.diff(values) > 0).all() else "length"] = values
    for name in ("episode", "step"):
        falls = np.flatnonzero(np.diff(columns.get(name, [])) < 0)
        if len(falls) == 1 and line_numbers[falls[0] + 1] == last_line:
            table.notes.append(f"{path}: the last line is cut off, and is left out.")
            columns = {key: values[:-1] for key, values in columns.items()}
        elif len(falls):
            raise UsageError(
                f"{path}, line {line_numbers[falls[0] + 1]}: the {name} falls. A file is one run, in order."
            )
    if "step" not in columns and "length" in columns:
        columns["step"] = np.cumsum(columns["length"])
    table.columns = columns
