"""Reads a CSV log of episodes, as a program wrote it or as a spreadsheet saved it again."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from common._folder.sheet import key, read_sheet
from common.errors import UsageError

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


def read_table(path: Path) -> Table:
    def is_reward(heading: str) -> bool:
        return key(heading) in _HEADINGS["reward"] or "reward" in key(heading)

    sheet = read_sheet(path, is_reward)
    if not any(map(is_reward, sheet.headings)):
        raise NoRewardColumn(f"{path} has no reward column. Head one with reward.")
    places = _places(path, list(map(key, sheet.headings)), _HEADINGS)
    table = Table({}, sheet.above)
    if sheet.trim(places.values()):
        table.notes.append(f"{path}: the last line is cut off, and is left out.")
    rewards = sheet.column(places["reward"])
    if not all(rewards) and not places.keys() & {"length", "steps or length"}:
        sheet.keep([row for row, cell in enumerate(rewards) if cell])
        table.notes.append(f"{path}: rows without a reward are left out ({rewards.count(''):,}).")
    if sheet.lines[-1:] == [sheet.open_line] and places["reward"] == len(sheet.rows[-1]) - 1:
        table.notes.append(f"{path} has no last line end. If it was cut off, its last reward is wrong.")
    for name, values in sheet.numbers(places, _COUNTS).items():
        if name == "reward" or not np.isnan(values).all():
            sheet.check_filled(name, np.flatnonzero(np.isnan(values)))
            table.columns[name] = values
    _put_in_order(path, table, sheet.lines, sheet.open_line)
    return table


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
