"""What config.json says about a run: its settings, and where it came from."""

import dataclasses
import functools
import importlib.metadata
import platform
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ._algorithm import Algorithm
from ._env_source import code_files, data_files, env_hash
from ._storage import FORMAT
from .config import RunConfig
from .dynamics import _best_return
from .env import Env


def make_record(algorithm: Algorithm, config: RunConfig, env: Env) -> dict[str, Any]:
    by_name = env._factory is None
    files = code_files(config.env) if by_name else []
    return {
        "format": FORMAT,
        "algo": algorithm.name,
        **dataclasses.asdict(config),
        "code_hash": algorithm.code_hash,
        "env_hash": env_hash(config.env if by_name else "", config.env_args),
        **places(algorithm, files, data_files(config.env_args)),
        "threshold": _threshold(env),
        "optimum": _best_return(env),
        "first_budget": None,  # Set when the run is extended: the budget that its schedules follow.
        "versions": versions(),
        "processor": processor(),
        "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }


def places(algorithm: Algorithm, env_code: list[Path], env_data: dict[str, Path]) -> dict[str, Any]:
    """Where the user's files were: for messages, and to find a track again. Never imported from."""
    return {
        "algo_folder": None if algorithm.bundled else str(algorithm.folder),
        "env_file": str(env_code[0]) if env_code else None,
        "env_files": {key: str(path) for key, path in env_data.items()},
    }


def _threshold(env: Env) -> float | None:
    spec = env.raw.unwrapped.spec
    return None if spec is None or spec.reward_threshold is None else float(spec.reward_threshold)


@functools.cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("rl-study-zoo", "gymnasium", "numpy", "torch"):
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


@functools.cache
def processor() -> str:
    """Floating-point results repeat bit for bit only on the same kind of CPU."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
