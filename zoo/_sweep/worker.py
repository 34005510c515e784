"""What a worker does, whether it is a local process or part of a cluster."""

import shutil
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from common._folder.run_folder import RunFolder, to_json
from common._loading.algorithm import load_algorithm
from common._loading.environment import split_name
from common._runs.runner import prepare, resume, start
from common._runs.session import Display
from common._runs.stored import open_run
from common._settings.layers import resolve
from common._storage.files import load_tree
from common.config._wrapper_spec import WrapperSpec
from common.errors import RunError, UsageError

from .plan import Job

Report = Callable[[float], None]
_ONE_AT_A_TIME = threading.Lock()  # Runs in one process would share the global generators.


@dataclass
class Outcome:
    error: str = ""
    refused: bool = False  # The error is a wrong request.
    notes: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # The run folder, from a worker with its own disk.


def validate(job: Job, sweep_folder: Path | None, report: Report) -> Outcome:
    """Makes the environment and the agent, which is all that can refuse a run."""
    with _attempt(job, sweep_folder) as (outcome, settings, _), ExitStack() as stack:
        algorithm = load_algorithm(job.folder, job.sources)
        prepare(algorithm, *resolve(algorithm, settings), stack)
    return outcome


def train(job: Job, sweep_folder: Path | None, report: Report) -> Outcome:
    """Trains in the sweep's folder where there is one. Else the run folder travels back in the outcome."""
    with _attempt(job, sweep_folder) as (outcome, settings, out):
        algorithm, display = load_algorithm(job.folder, job.sources), Display(quiet=True, report=report)
        if RunFolder(out).checkpoint.exists() and _resumable(out):
            resume(
                open_run(out, "resume", algorithm, env=settings["env"], wrapper=settings["wrapper"]), display
            )
        else:
            discard_unfinished(out)
            start(algorithm, *resolve(algorithm, settings), display, out)
    return outcome


def _resumable(path: Path) -> bool:
    return not load_tree(RunFolder(path).checkpoint).get("unsupported")


def discard_unfinished(path: Path) -> None:
    if path.exists():
        with RunFolder(path).locked():  # Refuses while `zoo resume` is at work on it.
            pass
        shutil.rmtree(path)


@contextmanager
def _attempt(job: Job, sweep_folder: Path | None) -> Iterator[tuple[Outcome, dict[str, Any], Path]]:
    """Turns whatever happens in the block into an outcome."""
    outcome = Outcome()
    with (
        _ONE_AT_A_TIME,
        tempfile.TemporaryDirectory() as scratch,
        warnings.catch_warnings(record=True) as caught,
    ):
        out = sweep_folder / job.place if sweep_folder else Path(scratch, "run")
        try:
            yield outcome, job.settings if sweep_folder else _unpack(job, Path(scratch)), out
        except (UsageError, RunError) as error:
            outcome.error, outcome.refused = str(error), isinstance(error, UsageError)
        except KeyboardInterrupt:
            outcome.error = "It was interrupted."
        except (Exception, SystemExit) as error:
            vars(error).pop("__notes__", None)  # The way to go on is the sweep's own command.
            outcome.error = "".join(traceback.format_exception(error)).rstrip()
        outcome.notes = [str(warning.message) for warning in caught]
        if not sweep_folder and RunFolder(out).config.exists():
            outcome.files = _pack(job, RunFolder(out))


def _pack(job: Job, folder: RunFolder) -> dict[str, bytes]:
    """The run's files, naming the caller's places where they named the worker's."""
    folder.config.write_bytes(to_json(folder.read_record() | job.origin).encode())
    if summary := folder.read_summary():
        folder.summary.write_bytes(to_json(summary | {"env": job.origin["env"]}).encode())
    files = [path for path in folder.path.rglob("*") if path.is_file()]
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in files}


def _unpack(job: Job, scratch: Path) -> dict[str, Any]:
    """Lays out the files of the environment and its wrappers, and gives settings that name them."""

    def write(path: Path, content: bytes) -> str:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return str(path)

    settings: dict[str, Any] = job.settings | {"env_args": dict(job.settings["env_args"])}
    moved = {}
    for place, files in job.code.items():
        moved[place], *_ = [write(scratch / name, content) for name, content in files.items()]
    place, item = split_name(settings["env"])
    if place in moved:
        settings["env"] = f"{moved[place]}:{item}"
    specs = map(WrapperSpec.read, settings["wrapper"])
    settings["wrapper"] = [str(replace(spec, place=moved.get(spec.place, spec.place))) for spec in specs]
    for number, (key, (name, content)) in enumerate(job.env_data.items()):
        settings["env_args"][key] = write(scratch / f"data{number}" / name, content)
    return settings
