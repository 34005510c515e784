"""The files of a run: their names, and how each is written and read."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .._loading.environment import split_name
from .._messages import command
from .._settings.layers import brought_up_to_date, read_json, stored_wrappers
from .._storage.files import check_format, is_leftover
from .._training.agent import MODEL_FILE
from ..errors import UsageError

_MEASURES = {model + name for model in ("", "last_") for name in ("success_rate", "spl", "stages")}
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.json"
        self.results = self.path / "results"
        self.episodes = self.results / "episodes.csv"
        self.evaluations = self.results / "evaluations.csv"
        self.metrics = self.results / "metrics.csv"
        self.summary = self.results / "summary.json"  # Written last: it marks a finished run.
        self.failure = self.results / "failure.txt"
        self.models = self.path / "models"
        self.model = self.models / MODEL_FILE
        self.checkpoint = self.models / "checkpoint.safetensors"
        self.lock = self.models / ".lock"
        self.code = self.path / "code"

    def read_record(self) -> dict[str, Any]:
        """What config.json holds, with the fields that were added since it was written."""
        if not self.path.is_dir():
            raise UsageError(f"There is no run folder {self.path}.")
        if not self.config.is_file():
            if self.results.is_dir() and self.is_unused():
                raise UsageError(
                    f"{self.path} was stopped before its settings were stored. "
                    "Repeat the command that began it: the folder can be used again."
                )
            inside = next(self.path.rglob("config.json"), None)
            hint = f" Did you mean {command(inside.parent)}?" if inside else ""
            raise UsageError(f"{self.path} is not a run folder: it has no config.json.{hint}")
        record = read_json(self.config)
        check_format(record.get("format"), self.config)
        needed = {"algo": str, "env": str, "seed": int, "code_hash": str, "env_args": dict, "env_files": dict}
        for key, kind in needed.items():
            if not isinstance(record.get(key), kind):
                raise UsageError(f"{self.config} is damaged: {key} is missing or of the wrong kind.")
        stored_wrappers(record, self.config)
        return brought_up_to_date(record)

    def read_summary(self) -> dict[str, Any] | None:
        if not self.summary.exists():
            return None
        summary = read_json(self.summary)
        for key in ("steps", "episodes", "eval_mean", "last_eval_mean", "train_seconds"):
            if not isinstance(summary.get(key), int | float):
                raise UsageError(f"{self.summary} is damaged: {key} is missing or not a number.")
        for key in summary.keys() & _MEASURES:
            shares = summary[key] if key.endswith("stages") else {key: summary[key]}
            if not isinstance(shares, dict) or not all(isinstance(x, int | float) for x in shares.values()):
                raise UsageError(f"{self.summary} is damaged: {key} must hold numbers.")
        return summary

    def read_failure(self) -> str | None:
        """Why the run stopped, if it failed."""
        return self.failure.read_text("utf-8", "replace") if self.failure.exists() else None

    def locked(self) -> AbstractContextManager[None]:
        return exclusive(self.lock, f"Another process is training {self.path}.")

    def is_unused(self) -> bool:
        """Whether it holds no more than a run leaves that is killed before it has written config.json."""
        frame = (self.results, self.models, self.lock, self.path / "config.json.partial")
        return all(path in frame for path in self.path.rglob("*"))

    def clear_leftovers(self) -> None:
        """Deletes the half-written files of a killed process. Call it with the lock held."""
        for folder in (self.path, self.results, self.models):
            for path in filter(is_leftover, folder.glob("*")):
                with suppress(OSError):
                    path.unlink()


@contextmanager
def exclusive(lock_file: Path, busy: str) -> Iterator[None]:
    """The right to write. The system takes it back when the process ends, however that happens."""
    from filelock import FileLock, Timeout

    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise UsageError(f"{busy} Wait for it, or stop it.") from None
    except OSError as error:
        raise UsageError(f"Cannot write to {lock_file.parent}: {error.strerror}.") from None
    with lock:
        yield


def check_unused(out: Path) -> None:
    try:
        used = out.exists() and (not out.is_dir() or not RunFolder(out).is_unused())
    except OSError as error:
        raise UsageError(f"Cannot use {out}: {error.strerror}.") from None
    if used:
        resume = (
            f", or go on with: {command('zoo', 'resume', out)}" if (out / "config.json").exists() else "."
        )
        raise UsageError(f"{out} already holds something. Choose another --out{resume}")


def create(out: Path | None, env: str, algo: str, seed: int) -> RunFolder:
    """The folder `out`, or a new one that no other run has."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}{{}}-seed{seed}"
    parent = Path("outputs", env_folder_name(env), safe_name(algo))
    for number in count(1):
        folder = RunFolder(out or parent / name.format(f"-{number}" if number > 1 else ""))
        try:
            # Of two processes that want one new name, only one gets past this. For `out`, the lock decides.
            folder.results.mkdir(parents=True, exist_ok=out is not None)
            break
        except OSError as error:
            if not folder.results.is_dir():
                raise UsageError(f"Cannot make the folder {folder.path}: {error.strerror}.") from None
    return folder


def env_folder_name(env: str) -> str:
    return safe_name(split_name(env)[1])


def safe_name(text: str, limit: int = 60) -> str:
    """One short name that Windows accepts too."""
    name = re.sub(r"[^\w.=+-]+", "-", text)[:limit].strip(".-") or "unnamed"
    return f"_{name}" if _WINDOWS_DEVICES.match(name) else name


def to_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, default=_plain) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise UsageError(
        f"config.json cannot hold a {type(value).__name__}. Use plain env_args, or a factory as env."
    )
