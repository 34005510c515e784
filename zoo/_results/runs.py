"""The zoo's own runs: in a folder, in memory, or among the reference results."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from common._folder.episodes import EPISODE_COLUMNS, EPISODE_HEADER
from common._folder.run_folder import RunFolder
from common._runs.run import Run
from common.errors import UsageError

from .reference import is_packed, unpack_episodes
from .tables import read_table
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
        evaluations = read_table(folder.evaluations, "mean").columns
    return view.fill(trace, _episodes(folder, bool(trace.summary)), evaluations)


def read_run(run: Run, view: View) -> Trace:
    trace = _trace(str(run.path or repr(run)), run._record, run.summary)
    columns = {"step": "step", "reward": "mean", "seconds": "seconds"}
    evaluations = {name: np.array([row[key] for row in run._evaluations]) for name, key in columns.items()}
    return view.fill(trace, dict(zip(EPISODE_COLUMNS, run._episodes.T, strict=True)), evaluations)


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
    data = folder.episodes.read_bytes() if folder.episodes.exists() else b""
    if not finished:  # It may be in the middle of a line, or not have begun.
        data = data[: data.rfind(b"\n") + 1] or EPISODE_HEADER
    if data.startswith(EPISODE_HEADER) and data.endswith(b"\n"):
        with suppress(ValueError):  # Several times faster than numpy, which counts with a thousand runs.
            table = pd.read_csv(io.BytesIO(data), usecols=["step", "reward", "seconds"], dtype=float)
            if np.isfinite(table.to_numpy()).all():
                return {str(name): column.to_numpy() for name, column in table.items()}
    return read_table(folder.episodes).columns  # Perhaps a spreadsheet saved it again.
