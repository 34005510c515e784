"""What a run's process does, whether on this computer or on a cluster."""

import shutil
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from typing import Any

from common.errors import RunError, UsageError
from common.runner import (
    BUNDLED,
    Algorithm,
    Display,
    Painter,
    RunFolder,
    load_algorithm,
    open_run,
    prepare,
    resolve,
    resume,
    start,
    warn,
)

from .plan import Job


@dataclass
class Outcome:
    error: str = ""
    refused: bool = False  # The error is a wrong request.
    notes: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # The run folder, from a worker with its own disk.
    record: dict[str, Any] = field(default_factory=dict)  # For its config.json, with the caller's places.


Report = Callable[[float], None]
Task = Callable[[Job, Path, Report], Outcome]


def validate(job: Job, out: Path, report: Report) -> Outcome:
    """Makes the environment and the agent, which is all that can refuse a run."""
    with attempt() as outcome, ExitStack() as stack:
        algorithm = _algorithm(job)
        prepare(resolve(algorithm, job.settings), stack)
    return outcome


def train(job: Job, out: Path, report: Report) -> Outcome:
    """Goes on with the run in `out` if it can, and starts it otherwise."""
    with attempt() as outcome:
        algorithm = _algorithm(job)
        painter = Painter() if job.pictures else None
        display = Display(
            quiet=True, report=report, painter=painter, on_scores=partial(_stop_below, job.bars)
        )
        if RunFolder(out).checkpoint.exists():
            try:
                env, wrapper = job.settings["env"], job.settings["wrapper"]
                resume(open_run(out, "resume", algorithm, env=env, wrapper=wrapper), display)
                return outcome
            except UsageError as error:
                warn(f"{error} The run starts again, and its old folder is now {_set_aside(out)}.")
        discard_unfinished(out)
        start(resolve(algorithm, job.settings), display, out)
    return outcome


class _TooPoor(KeyboardInterrupt):
    """It ends a run as Ctrl-C does: with a checkpoint, and without marking it as failed."""


def _stop_below(bars: tuple[float | None, ...], scores: list[float]) -> None:
    if any(bar is not None and best < bar for bar, best in zip(bars, accumulate(scores, max), strict=False)):
        raise _TooPoor


def discard_unfinished(path: Path) -> None:
    if path.exists():
        _check_idle(path)
        shutil.rmtree(path)


def _set_aside(path: Path) -> Path:
    """Moves a run to a hidden name, which comparisons pass over."""
    _check_idle(path)
    names = (path.with_name(f".{path.name}-old{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _check_idle(path: Path) -> None:
    """Refuses while `zoo resume` is at work on the run."""
    with RunFolder(path).locked():
        pass


def _algorithm(job: Job) -> Algorithm:
    folder = job.origin["algo_folder"]  # As the caller's system writes it, which may be another one.
    return load_algorithm(Path(folder).with_name(job.algo) if folder else BUNDLED / job.algo, job.sources)


@contextmanager
def attempt() -> Iterator[Outcome]:
    """Turns whatever happens in the block into an outcome."""
    outcome = Outcome()
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield outcome
        except (UsageError, RunError) as error:
            outcome.error, outcome.refused = str(error), isinstance(error, UsageError)
        except _TooPoor:
            pass
        except KeyboardInterrupt:
            outcome.error = "It was interrupted."
        except (Exception, SystemExit) as error:
            vars(error).pop("__notes__", None)  # The way to go on is the sweep's own command.
            outcome.error = "".join(traceback.format_exception(error)).rstrip()
        outcome.notes = [str(warning.message) for warning in caught]
