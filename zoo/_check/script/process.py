"""The process in which a script runs. It writes only into a scratch copy of the script's folder."""

import os
import pickle
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from .judging import Judge
from .watching import Watch
from .world import Pace

# The audit events that change a file, and how many of their first arguments are paths.
_CHANGES = {
    "os.mkdir": 1,
    "os.remove": 1,
    "os.rmdir": 1,
    "os.truncate": 1,
    "os.chmod": 1,
    "os.rename": 2,
    "shutil.rmtree": 1,
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


@dataclass(frozen=True)
class Job:
    script: Path  # The copy.
    scratch: Path
    arguments: list[str]
    pace: Pace | None
    seed: int
    seconds: float
    like: str | None

    @property
    def answer(self) -> Path:
        return self.scratch / "verdict"


def work(job: Job) -> None:
    os.chdir(job.script.parent)
    sys.argv, sys.dont_write_bytecode, tempfile.tempdir = (
        [str(job.script), *job.arguments],
        True,
        str(job.scratch),
    )
    sys.path.insert(0, str(job.script.parent))
    sys.addaudithook(lambda event, arguments: _keep_within(job.scratch, event, arguments))
    warnings.simplefilter("ignore")
    time.sleep = lambda _: None
    watch = Watch(job.script, decode_source(job.script.read_bytes()), job.pace, job.seed, job.seconds)
    watch.run()
    job.answer.write_bytes(pickle.dumps(Judge(watch, job.like).judge()))
    os._exit(0)  # Without the script's threads and exit handlers.


def _keep_within(scratch: Path, event: str, arguments: tuple[Any, ...]) -> None:
    count = int(bool(arguments[2] & _WRITING)) if event == "open" else _CHANGES.get(event, 0)
    for given in (each for each in arguments[:count] if not isinstance(each, int)):
        path = Path(os.fsdecode(given)).resolve()
        is_idle = event == "os.mkdir" and path.is_dir()
        if not (path.is_relative_to(scratch) or path == Path(os.devnull) or is_idle):
            raise PermissionError(f"zoo check lets a script write only beside itself, and not to {given}")
