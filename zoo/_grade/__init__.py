"""`zoo grade`: marks each student's folder in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from common._training.interrupts import deferred_interrupts
from common._training.live import progress_bar
from common.errors import UsageError

from .._sweep.process import cause_of_exit
from .sheet import Row, write_sheet

_PACKAGES = str(Path(__file__).parents[2])


@dataclass(frozen=True)
class Assignment:
    like: str
    functions: list[str]
    seed: int
    seconds: float
    megabytes: int


def grade(folders: Sequence[str], assignment: Assignment, out: Path, workers: int, quiet: bool) -> list[Row]:
    """Writes the sheet again after each folder, so that an interrupt keeps the rows so far."""
    if out.suffix.lower() != ".csv" or out.exists():
        raise UsageError(f"--out must be a new file that ends in .csv, and {out} is not.")
    if missing := [folder for folder in folders if not Path(folder).expanduser().exists()]:
        raise UsageError(f"There is no folder {missing[0]}.")
    folders, stop = list(dict.fromkeys(folders)), threading.Event()
    rows: dict[str, Row] = {}
    write_sheet(out, [], assignment.functions)
    with (
        deferred_interrupts(at_once=True),
        ThreadPoolExecutor(workers) as threads,
        closing(progress_bar("grade", len(folders), quiet)) as bar,
    ):
        try:
            pending = {threads.submit(_row, folder, assignment, stop): folder for folder in folders}
            for finished in as_completed(pending):
                rows[pending[finished]] = finished.result()
                write_sheet(out, [rows[each] for each in folders if each in rows], assignment.functions)
                bar.update()
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)
    return [rows[each] for each in folders]


def _row(handed_in: str, assignment: Assignment, stop: threading.Event) -> Row:
    row = Row(os.path.normpath(handed_in), dict.fromkeys(assignment.functions, "not marked"))
    folder = Path(handed_in).expanduser().resolve()
    found = [folder] if (folder / "agent.py").is_file() else _nested(folder)
    if len(found) != 1:
        many = f"It holds {len(found)} folders with an agent.py. Name the one to mark."
        none = "It holds no agent.py." if folder.is_dir() else "It is not a folder. Unpack it first."
        row.reasons.append(many if found else none)
        return row
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        results = Path(scratch, "marks.jsonl")
        results.touch()
        ending = _run_marker(found[0], assignment, results, stop)
        for line in results.read_text("utf-8").split("\n")[:-1]:
            name, result, reasons = json.loads(line)
            if not name:  # The marker's last word.
                row.reasons += reasons
                return row
            row.marks[name] = result
            row.reasons += [f"{name}: {result}. {' '.join(reasons)}".strip()] * (result != "ok")
    row.reasons.append(ending)
    return row


def _nested(folder: Path) -> list[Path]:
    inside = [path.parent for path in folder.glob("*/agent.py")]
    return [path for path in inside if not path.name.startswith((".", "__MACOSX"))]


def _run_marker(folder: Path, assignment: Assignment, results: Path, stop: threading.Event) -> str:
    """Says how the process ended, for the case that this was too early."""
    request = json.dumps({"folder": str(folder), "results": str(results)} | vars(assignment))
    paths = os.pathsep.join(filter(None, [_PACKAGES, os.environ.get("PYTHONPATH")]))
    process = subprocess.Popen(
        [sys.executable, "-m", f"{__name__}.marker", request],
        cwd=results.parent,
        env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    deadline = time.monotonic() + assignment.seconds
    try:
        while process.poll() is None:
            if stop.wait(0.05) or time.monotonic() > deadline:
                return f"It did not end within {assignment.seconds:g} seconds (--seconds)."
        return cause_of_exit(process.returncode)
    finally:
        with suppress(OSError):  # With any process that the student's code has started.
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        process.wait()
