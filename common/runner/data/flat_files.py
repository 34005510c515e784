"""Reads a file of flat arrays under D4RL's names, with a row for each step."""

import importlib.util
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import UsageError
from envs._errors import install_line

SUFFIXES = (".hdf5", ".h5", ".npz")
NAMES = ("observations", "actions", "rewards", "terminals", "timeouts")
WANTED = (
    f"--dataset takes a Minari data set, or a .hdf5 or .npz file with the arrays {', '.join(NAMES)}. "
    "For any other layout, load the arrays in Python and give them to zoo.save_dataset."
)


def check_names(path: Path) -> None:
    with _opened(path):
        pass


def read_arrays(path: Path) -> list[Any]:
    """Those of `NAMES`, and then `next_observations` or None."""
    with _opened(path) as file:
        return [_whole(file[name]) if name in file else None for name in (*NAMES, "next_observations")]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    opener: Any = np.load
    if path.suffix.lower() != ".npz":
        if not importlib.util.find_spec("h5py"):
            raise UsageError(f"Reading {path.name} needs the minari extra. {install_line('minari')}")
        from h5py import File as opener  # type: ignore[no-redef]
    try:
        with opener(path) as file:
            if missing := [name for name in NAMES if name not in file]:
                raise UsageError(
                    f"{path} has {', '.join(file):.200}, and lacks {', '.join(missing)}. {WANTED}"
                )
            yield file
    except UsageError:
        raise
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} cannot be read: {error!s:.200}") from None


def _whole(stored: Any) -> Any:
    """A group of arrays holds the parts of a Dict observation."""
    return {key: _whole(part) for key, part in stored.items()} if isinstance(stored, Mapping) else stored[()]
