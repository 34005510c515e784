"""episodes.csv, which grows while a run trains."""

import io
import os
from pathlib import Path
from typing import IO

import numpy as np

from .._training.trainer import Episode
from ..errors import UsageError
from .sheet import key, read_sheet

EPISODE_COLUMNS = ("episode", "step", "reward", "length", "seconds")
EPISODE_HEADER = ",".join(EPISODE_COLUMNS).encode() + b"\n"


class EpisodeLog:
    """episodes.csv, which grows while the run trains. Without a path it stays in memory."""

    def __init__(self, path: Path | None, size: int = 0) -> None:
        """Keeps the first `size` bytes, which a checkpoint vouches for."""
        if size and path and (not path.is_file() or path.stat().st_size < size):
            raise UsageError(f"{path} is damaged: it lacks episodes that the checkpoint counts.")
        self._path = path
        self._file: IO[bytes] = path.open("ab+") if path else io.BytesIO()
        self._file.truncate(size)
        if size == 0:
            self._file.write(EPISODE_HEADER)

    def add(self, episodes: list[Episode]) -> None:
        for episode, step, reward, length, seconds in episodes:
            self._file.write(f"{episode},{step},{reward!r},{length},{seconds:.4f}\n".encode())

    def flush(self) -> None:
        self._file.flush()

    def sync(self) -> int:
        """Makes sure that the disk has it all, and gives its size."""
        self._file.flush()
        os.fsync(self._file.fileno())
        return self._file.seek(0, os.SEEK_END)

    def read(self) -> np.ndarray:
        self._file.seek(0)
        table = _as_written(self._file.read())
        if table is None:
            raise UsageError(f"{self._path} is damaged.")
        return table

    def close(self) -> None:
        self._file.close()


def read_episodes(path: Path) -> np.ndarray:
    """One row for each episode, with `EPISODE_COLUMNS`. A column that a user deleted holds NaN."""
    table = _as_written(_read_bytes(path))
    return _as_saved_again(path) if table is None else table


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _as_written(data: bytes) -> np.ndarray | None:
    """The table, if the file is still as `EpisodeLog` wrote it. This is several times faster than a Sheet."""
    if not data.startswith(EPISODE_HEADER):
        return None
    rows, _, last = data[len(EPISODE_HEADER) :].rpartition(b"\n")
    if last.count(b",") >= len(EPISODE_COLUMNS) - 1:  # This line may be complete, with only its end missing.
        return None
    if not rows.strip():
        return np.zeros((0, len(EPISODE_COLUMNS)))
    try:
        table = np.loadtxt(io.BytesIO(rows), delimiter=",", ndmin=2, comments=None)
    except ValueError:
        return None
    if table.shape[1] != len(EPISODE_COLUMNS) or not np.isfinite(table).all():
        return None
    return None if (np.diff(table[:, 0]) <= 0).any() or (table[:, 1] % 1).any() else table


def _as_saved_again(path: Path) -> np.ndarray:
    sheet = read_sheet(path, lambda heading: key(heading) == "reward")
    keys = list(map(key, sheet.headings))
    if "reward" not in keys:
        raise UsageError(f"{path} is damaged: it has no reward column.")
    places = {name: keys.index(name) for name in EPISODE_COLUMNS if name in keys}
    sheet.trim(places.values())
    columns = sheet.numbers(places, ("episode", "step", "length"))
    for name, values in columns.items():
        if name == "reward" or not np.isnan(values).all():
            sheet.check_filled(name, np.flatnonzero(np.isnan(values)))
    table = np.column_stack([columns.get(name, np.full(len(sheet.rows), np.nan)) for name in EPISODE_COLUMNS])
    if sheet.lines[-1:] == [sheet.open_line] and len(table) > 1:
        episode, *_, seconds = table[-1] - table[-2]
        if episode == 1 and seconds < 0:  # The last line was cut off inside its last number.
            table = table[:-1]
    order = np.argsort(table[:, 0], kind="stable")  # A spreadsheet may have sorted the rows.
    table = table[order]
    if len(repeats := np.flatnonzero(np.diff(table[:, 0]) == 0)):
        raise sheet.error(order[repeats[0] + 1], "this episode is in the file twice. Remove the line.")
    if np.isnan(table[:, 1]).all():
        table[:, 1] = np.cumsum(table[:, 3])
    return table
