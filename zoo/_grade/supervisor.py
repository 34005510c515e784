"""Runs the marking process on a scratch copy of one homework, with a time limit for each test."""

import json
import os
import site
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from .._check.marks import Mark
from .._guarded import guarded_python
from .._sweep.process import cause_of_exit
from .journal import Journal, Progress

# All that a student's code gets of the teacher's environment. Python and its libraries need these to start.
_ALLOWED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "LANG", "LC_ALL")
_OWN_SECONDS = 600  # For the zoo's own work between the tests.


@dataclass(frozen=True)
class Assignment:
    like: str
    functions: list[str]
    seed: int
    seconds: float
    megabytes: int


def mark_folder(folder: Path, assignment: Assignment, stop: threading.Event) -> Progress:
    """The folder's parent is a scratch folder. A test that ends its process fails, and no other does."""
    journal = Journal(folder.parent / "journal.jsonl")
    journal.path.touch()
    words = f"{__package__}.marker", journal.path, json.dumps(vars(assignment))
    while True:
        known = len(journal.read().tested)
        with guarded_python(words, folder.parent, _environment(folder.parent), folder) as process:
            ending = _wait(process, journal, assignment.seconds, stop)
        progress = journal.read()
        if progress.marks is not None or stop.is_set():
            return progress
        if progress.running:
            journal.note(Mark(progress.running, "FAILED", (ending,)))
        elif len(progress.tested) == known:
            return Progress(reason=ending)


def _environment(scratch: Path) -> dict[str, str]:
    return (
        {name: os.environ[name] for name in _ALLOWED if name in os.environ}
        | dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(scratch))
        | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        | {
            "PYTHONUSERBASE": site.getuserbase(),  # Where `pip install --user` puts packages.
            "USERNAME": "student",  # torch asks for one.
            "MPLBACKEND": "agg",  # A student's plt.show() opens no window.
        }
    )


def _wait(process: subprocess.Popen, journal: Journal, seconds: float, stop: threading.Event) -> str:
    """Says how the process ended, for the case that this was too early."""
    size, limit, since = -1, 0.0, 0.0
    while process.poll() is None:
        if size != (size := journal.path.stat().st_size):
            limit, since = seconds if journal.read().running else _OWN_SECONDS, time.monotonic()
        if stop.wait(0.05) or time.monotonic() > since + limit:
            return f"It did not end within {limit:g} seconds (--seconds)."
    return cause_of_exit(process.returncode)
