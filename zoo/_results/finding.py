"""Finds the runs and logs among what the user names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from common._runs.run import Run
from common.errors import UsageError

from .logs import COPY_MONITOR, read_log
from .reference import MARKER
from .runs import is_run_folder, read_run, read_run_folder
from .tables import NoRewardColumn
from .trace import Trace, View

_OURS = ("comparison.csv",)


def find_traces(items: Iterable[Run | str | Path], view: View, notes: list[str]) -> list[Trace]:
    """Something unreadable is an error where the user named it, and a note where a folder held it."""
    traces = []
    found: dict[
        Path, tuple[Path, bool]
    ] = {}  # By its real place: as the user would write it, and whether named.
    for item in items:
        if isinstance(item, Run):
            traces.append(read_run(item, view))
            continue
        path = Path(item).expanduser()
        if not path.exists():
            raise UsageError(f"There is no run, folder or file {path}.")
        if path.is_dir() and path.name == "results" and is_run_folder(path.parent):
            path = path.parent
        inside = list(_walk(path)) if path.is_dir() else [path]
        if not inside:
            raise UsageError(f"{path} holds no runs, CSV logs or train_rewards.npy. Train something first.")
        found |= {each.resolve(): (each, len(inside) == 1) for each in inside}

    units: dict[tuple[Path, bool], list[tuple[Path, bool]]] = defaultdict(list)
    for real, entry in found.items():
        of_a_copy = bool(COPY_MONITOR.fullmatch(real.name))
        units[real.parent if of_a_copy else real, of_a_copy].append(entry)
    for entries in units.values():
        paths = sorted(path for path, _ in entries)
        try:
            traces.append(
                read_run_folder(paths[0], view, notes) if paths[0].is_dir() else read_log(paths, view, notes)
            )
        except (UsageError, OSError) as error:
            if entries[0][1] or len(units) == 1:
                raise UsageError(str(error)) from None
            notes.append(
                f"Left out: {paths[0]} has no reward column."
                if isinstance(error, NoRewardColumn)
                else f"Left out: {error}"
            )
    if not traces:
        raise UsageError(" ".join(["There is nothing to compare.", *notes[:3]]))
    return traces


def _walk(top: Path) -> Iterator[Path]:
    seen = set()
    for place, folders, files in os.walk(top, followlinks=True):
        path, real = Path(place), Path(place).resolve()
        run = is_run_folder(path)
        if run or real in seen or (MARKER in files and path != top):
            folders.clear()
            yield from [path] * run
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        logs = [
            name for name in sorted(files) if name.lower().endswith(".csv") or name == "train_rewards.npy"
        ]
        # Its other files tell of the same run.
        if any(name.lower().endswith("monitor.csv") for name in logs):
            logs = [name for name in logs if name != "progress.csv"]
        yield from (path / name for name in logs if name not in _OURS and not name.startswith((".", "~$")))
