"""episodes.csv, which grows while a run trains."""

import io
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from common._messages import warn
from common.errors import UsageError

from .locked import newest, save_csv
from .run_folder import RunFolder
from .sheet import NO_TITLE, key, read_sheet

EPISODE_COLUMNS = ("episode", "step", "reward", "length", "seconds")
EPISODE_HEADER = ",".join(EPISODE_COLUMNS).encode() + b"\n"


class EpisodeLog:
    """Keeps the text of episodes.csv in memory, and brings the file up to date when it can."""

    def __init__(self, path: Path | None, size: int = 0, count: int | None = None) -> None:
        """To resume, give what the checkpoint holds: the size of the file and the number of episodes."""
        self._path = path
        self._text = bytearray(_up_to_checkpoint(path, size, count) if path and size else EPISODE_HEADER)
        self._written: int | None = None  # How many bytes the file holds. None if it must be written again.

    def add(self, episodes: Iterable[Sequence[float]]) -> None:
        self._text += _lines(episodes)

    def flush(self) -> None:
        self._append(wait_for_disk=False)

    def sync(self) -> int:
        """Makes sure that every episode is on the disk, and gives their size in bytes."""
        if self._path and not self._append(wait_for_disk=True):
            self._written = len(self._text) if save_csv(self._path, self._text.decode()) else None
        return len(self._text)

    def read(self) -> np.ndarray:
        return _parse(bytes(self._text[len(EPISODE_HEADER) :]))

    def close(self) -> None:
        with suppress(OSError):  # The episodes up to the last checkpoint are saved already.
            self.flush()

    def _append(self, wait_for_disk: bool) -> bool:
        """Gives False if the file is locked or missing, or if another program has changed its size."""
        if self._path is None or self._written is None:
            return False
        with suppress(PermissionError, FileNotFoundError), self._path.open("rb+") as file:
            if file.seek(0, os.SEEK_END) == self._written:
                file.write(self._text[self._written :])
                file.flush()
                if wait_for_disk:
                    os.fsync(file.fileno())
                self._written = len(self._text)
                return True
        return False


def _lines(episodes: Iterable[Sequence[float]]) -> bytes:
    return "".join(
        f"{int(episode)},{int(step)},{reward!r},{int(length)},{seconds:.4f}\n"
        for episode, step, reward, length, seconds in episodes
    ).encode()


def _up_to_checkpoint(path: Path, size: int, count: int | None) -> bytes:
    """The text that the file had at the checkpoint. A crash may have left anything after it."""
    source = newest(path)
    lacking = UsageError(f"{source} is damaged: it lacks episodes or columns that the checkpoint counts.")
    if not source.is_file():
        raise lacking
    text = _read_bytes(source)[:size]
    table = _as_written(text) if len(text) == size and text.endswith(b"\n") and b"\r" not in text else None
    if table is not None and count in (None, len(table)):
        return text

    table = read_episodes(path)[:count]
    text = EPISODE_HEADER + _lines(table.tolist())
    if count is None:
        count = text[:size].count(b"\n") - 1 if text[size - 1 : size] == b"\n" else len(table) + 1
        table, text = table[:count], text[:size]
    if np.isnan(table).any() or not np.array_equal(table[:, 0], np.arange(1, count + 1)):
        raise lacking
    backup = path.with_name(path.name + ".bak")
    try:
        shutil.copyfile(source, backup)
    except OSError as error:
        raise UsageError(f"Cannot write {backup}: {error.strerror}.") from None
    rounded = " Some of its numbers were rounded or edited, and they stay so." if len(text) != size else ""
    warn(f"Another program saved {path}. It is written again, and {backup.name} is a copy of it.{rounded}")
    return text


def read_episodes(path: Path) -> np.ndarray:
    """One row for each episode, with `EPISODE_COLUMNS`. A column that a user deleted holds NaN."""
    path = newest(path)
    table = _as_written(_read_bytes(path))
    return _as_saved_again(path) if table is None else table


def episodes_in(folder: RunFolder, finished: bool) -> dict[str, np.ndarray]:
    if finished and not folder.episodes.exists():
        raise UsageError(f"{folder.episodes} is missing.")
    begun = finished or (folder.episodes.exists() and folder.episodes.stat().st_size >= len(EPISODE_HEADER))
    return by_column(read_episodes(folder.episodes) if begun else np.zeros((0, len(EPISODE_COLUMNS))))


def by_column(episodes: np.ndarray) -> dict[str, np.ndarray]:
    columns = zip(EPISODE_COLUMNS, episodes.T, strict=True)
    return {name: values for name, values in columns if not np.isnan(values).any()}


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _parse(rows: bytes) -> np.ndarray:
    if not rows.strip():
        return np.zeros((0, len(EPISODE_COLUMNS)))
    return np.loadtxt(io.BytesIO(rows), delimiter=",", ndmin=2, comments=None)


def _as_written(data: bytes) -> np.ndarray | None:
    """The table, if the file is still as `EpisodeLog` wrote it. This is several times faster than a Sheet."""
    if not data.startswith(EPISODE_HEADER):
        return None
    rows, _, last = data[len(EPISODE_HEADER) :].rpartition(b"\n")
    if last.count(b",") >= len(EPISODE_COLUMNS) - 1:  # This line may be complete, with only its end missing.
        return None
    try:
        table = _parse(rows)
    except ValueError:
        return None
    if table.shape[1] != len(EPISODE_COLUMNS) or not np.isfinite(table).all():
        return None
    return None if (np.diff(table[:, 0]) <= 0).any() or (table[:, 1] % 1).any() else table


def _as_saved_again(path: Path) -> np.ndarray:
    sheet = read_sheet(path)
    keys = list(map(key, sheet.headings))
    if "reward" not in keys:
        raise UsageError(f"{path} is damaged: it has no reward column. {NO_TITLE}")
    places = {name: keys.index(name) for name in EPISODE_COLUMNS if name in keys}
    sheet.trim(places.values())
    columns = sheet.numbers(places, ("episode", "step", "length"))
    table = np.column_stack([columns.get(name, np.full(len(sheet.rows), np.nan)) for name in EPISODE_COLUMNS])
    if sheet.lines[-1:] == [sheet.open_line] and len(table) > 1:
        episode, *_, seconds = np.nan_to_num(table[-1]) - table[-2]
        if episode == 1 and seconds < 0:  # The last line was cut off before or inside its last number.
            table = table[:-1]
    for name, empty in zip(EPISODE_COLUMNS, np.isnan(table).T, strict=True):
        if name == "reward" or not empty.all():
            sheet.check_filled(name, np.flatnonzero(empty))
    order = np.argsort(table[:, 0], kind="stable")  # A spreadsheet may have sorted the rows.
    table = table[order]
    if len(repeats := np.flatnonzero(np.diff(table[:, 0]) == 0)):
        raise sheet.error(order[repeats[0] + 1], "this episode is in the file twice. Remove the line.")
    if np.isnan(table[:, 1]).all():
        table[:, 1] = np.cumsum(table[:, 3])
    return table
