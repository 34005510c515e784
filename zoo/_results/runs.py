"""The zoo's own runs: in a folder, in memory, or among the reference results."""

from pathlib import Path
from typing import Any

import numpy as np

from common._folder.episodes import EPISODE_COLUMNS, EPISODE_HEADER, read_episodes
from common._folder.run_folder import RunFolder
from common._folder.tables import read_rows
from common._runs.run import Run
from common.errors import UsageError

from .reference import is_packed, unpack_episodes
from .trace import Columns, Trace, View


def is_run_folder(path: Path) -> bool:
    """Other tools write a config.json too."""
    folder = RunFolder(path)
    if not folder.config.is_file():
        return False
    if folder.episodes.exists() or folder.summary.exists():
        return True
    with folder.config.open("rb") as file:
        return b'"format"' in file.read(100)


def read_run_folder(path: Path, view: View, notes: list[str]) -> Trace:
    folder = RunFolder(path)
    trace = _trace(str(path), folder.read_record(), folder.read_summary() or {})
    if not trace.summary and (failure := folder.read_failure()) is not None:
        trace.status = "failed"
        reason = failure.partition("\n")[0]
        notes.append(f"{path} failed: {reason:.200}")
    elif not trace.summary:
        notes.append(f"{path} is unfinished.")
    evaluations = None
    if view.metric == "eval" and folder.evaluations.exists():
        evaluations = _curve(read_rows(folder.evaluations), "mean")
    return view.fill(trace, _episodes(folder, bool(trace.summary)), evaluations)


def read_run(run: Run, view: View) -> Trace:
    trace = _trace(str(run.path or repr(run)), run._record, run.summary)
    return view.fill(trace, _named(run._episodes), _curve(run._evaluations, "mean"))


def _trace(place: str, record: dict[str, Any], summary: dict[str, Any]) -> Trace:
    name = str(record.get("label") or record["algo"]) + " (reference)" * bool(record.get("reference"))
    return Trace(
        place, name, "finished" if summary else "unfinished", record["env"], record, summary, record["seed"]
    )


def _episodes(folder: RunFolder, finished: bool) -> Columns:
    if is_packed(folder):
        return unpack_episodes(folder)
    if finished and not folder.episodes.exists():
        raise UsageError(f"{folder.episodes} is missing.")
    begun = finished or (folder.episodes.exists() and folder.episodes.stat().st_size >= len(EPISODE_HEADER))
    return _named(read_episodes(folder.episodes) if begun else np.zeros((0, len(EPISODE_COLUMNS))))


def _named(episodes: np.ndarray) -> Columns:
    columns = zip(EPISODE_COLUMNS, episodes.T, strict=True)
    return {name: values for name, values in columns if not np.isnan(values).any()}


def _curve(rows: list[dict[str, float]], name: str) -> Columns:
    """One column of evaluations.csv or metrics.csv, with the steps."""
    rows = [row for row in rows if name in row]
    names = {"reward": name, "step": "step", "seconds": "seconds"}
    return {
        role: np.array([row[column] for row in rows], dtype=float)
        for role, column in names.items()
        if all(column in row for row in rows)
    }
