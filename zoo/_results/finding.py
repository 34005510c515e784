"""Finds the runs and logs among what the user names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from common.errors import UsageError
from common.runner import GROUP_FILE, MARKER, Run, RunFolder, read_group, reference_run

from .headings import NoRewardColumn
from .logs import EASY_RL_ARRAYS, PARALLEL_MONITOR, log_name, read_logs, tell_apart
from .runs import is_run_folder, read_reference_run, read_run, read_run_folder
from .trace import Trace, View

_NOT_RUNS = ("comparison.csv", "trials.csv", "testing_results.csv")


def find_traces(items: Iterable[Run | str | Path], view: View, notes: list[str]) -> list[Trace]:
    """A file that cannot be read is an error if the user named it, and a note if a folder held it."""
    traces = []
    # For each resolved path: the path as the user would write it, and whether the user named it.
    found: dict[Path, tuple[Path, bool]] = {}
    for item in items:
        if isinstance(item, Run):
            traces.append(read_run(item, view))
            continue
        path = Path(item).expanduser()
        if packed := reference_run(path):
            traces.append(read_reference_run(packed, view))
            continue
        if not path.exists():
            raise UsageError(f"There is no run, folder or file {path}.")
        if path.is_dir() and path.name == "results" and is_run_folder(path.parent):
            path = path.parent
        inside = list(_walk(path, view)) if path.is_dir() else [path]
        if not inside:
            raise UsageError(f"{path} holds no runs, CSV logs or train_rewards.npy. Train something first.")
        found |= {each.resolve(): (each, len(inside) == 1) for each in inside}

    units: dict[tuple[Path, bool], list[tuple[Path, bool]]] = defaultdict(list)
    for real, entry in found.items():
        parallel = bool(PARALLEL_MONITOR.fullmatch(real.name))
        units[real.parent if parallel else real, parallel].append(entry)
    families: dict[tuple[str, ...], list[Trace]] = defaultdict(list)
    unread = set()
    for entries in units.values():
        paths = sorted(path for path, _ in entries)
        try:
            read = _read(paths, view, notes)
        except (UsageError, OSError) as error:
            if entries[0][1] or len(units) == 1:
                raise UsageError(str(error)) from None
            notes.append(f"Left out: {error}")
            if not isinstance(error, NoRewardColumn):
                unread.add(_family(paths[0]))
            continue
        traces += read
        families[_family(paths[0])] += read
    for family in unread:
        for trace in families[family]:
            trace.unread_sibling = True
    if not traces:
        raise UsageError(" ".join(["There is nothing to compare.", *notes[:3]]))
    tell_apart(traces)
    return traces


def _read(paths: list[Path], view: View, notes: list[str]) -> list[Trace]:
    if paths[0].is_dir():
        return [read_run_folder(paths[0], view, notes)]
    if paths[0].name == GROUP_FILE:
        return [read_reference_run(run, view) for run in read_group(paths[0].parent)]
    return read_logs(paths, view, notes)


def _family(path: Path) -> tuple[str, ...]:
    """What the seeds of one group have in common, as far as their paths tell."""
    return path.resolve().parent.parts if path.is_dir() else tuple(log_name(path))


def _walk(top: Path, view: View) -> Iterator[Path]:
    seen = set()
    for place, folders, files in os.walk(top, followlinks=True):
        path, real = Path(place), Path(place).resolve()
        run = is_run_folder(path) or RunFolder(path).failure.is_file()
        if run:
            yield path
        if run or real in seen or (MARKER in files and path != top):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if GROUP_FILE in files:
            yield path / GROUP_FILE
        yield from (path / name for name in _logs_among(files, view))


def _logs_among(files: list[str], view: View) -> list[str]:
    """Where a tool writes several files about one run, this keeps the one that the view needs."""
    logs = {name for name in files if name.lower().endswith(".csv") or name in EASY_RL_ARRAYS}
    monitors = {name for name in logs if name.lower().endswith("monitor.csv")}
    if monitors and "progress.csv" in logs:
        logs -= {"progress.csv"} if view.draws_episodes else monitors
    if "comparison.csv" in logs:  # Elsewhere, a file of this name may be a user's log.
        logs -= {"curves.csv"}
    if "training_results.csv" in logs:
        logs -= set(EASY_RL_ARRAYS)
    return sorted(name for name in logs if name not in _NOT_RUNS and not name.startswith((".", "~$")))
