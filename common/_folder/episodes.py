"""episodes.csv, which grows while a run trains."""

import io
import os
from pathlib import Path
from typing import IO

import numpy as np

from .._training.trainer import Episode
from ..errors import UsageError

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
        return parse_episodes(self._file.read(), self._path)

    def close(self) -> None:
        self._file.close()


def parse_episodes(data: bytes, source: object) -> np.ndarray:
    """One row for each episode, with `EPISODE_COLUMNS`. A last line that was cut off is left out."""
    rows = data[: data.rfind(b"\n") + 1].partition(b"\n")[2]
    if not rows.strip():
        return np.zeros((0, len(EPISODE_COLUMNS)))
    try:
        return np.loadtxt(io.BytesIO(rows), delimiter=",", ndmin=2, usecols=range(len(EPISODE_COLUMNS)))
    except ValueError as error:
        raise UsageError(f"{source} is damaged: {error}") from None


def read_episodes(path: Path) -> np.ndarray:
    try:
        return parse_episodes(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
