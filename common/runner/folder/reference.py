"""The reference results. The runs of a group share one file, ENV/ALGO/reference.npz, which has no models."""

import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import UsageError

from ..storage.files import replace_file
from ..storage.records import open_record, read_json
from .episodes import read_episodes
from .run_folder import RunFolder, env_folder_name, safe_name
from .tables import read_rows

MARKER = "REFERENCE.md"  # A search for runs passes over a folder that holds this file.
GROUP_FILE = "reference.npz"
_INSTALLED = Path(__file__).parents[3] / "zoo" / "reference"
REFERENCE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "outputs" / "reference"
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class ReferenceRun:
    path: Path  # Its name, such as ENV/ALGO/seed1. There is no such folder.
    record: dict[str, Any]  # What its config.json held, in today's format.
    summary: dict[str, Any]
    evaluations: list[dict[str, float]]
    episodes: dict[str, np.ndarray]  # "reward", "step" and "seconds".
    further: dict[str, Any]  # Results beyond a run's own, such as "test_rooms" in navigation.


def reference_runs(records: list[dict[str, Any]], notes: list[str]) -> list[Path]:
    """For each run, those of its algorithm or its parent on its environment, or else all that are on it."""
    folders: dict[Path, None] = {}
    for env, algo in dict.fromkeys((record["env"], algorithm_behind(record)) for record in records):
        place = REFERENCE / env_folder_name(env or "")
        if not place.is_dir():
            notes.append(f"There are no reference results on {env or 'an unknown environment'}.")
            continue
        own = [folder for folder in place.iterdir() if folder.name == algo]
        folders |= dict.fromkeys(own or sorted(folder for folder in place.iterdir() if folder.is_dir()))
    return list(folders)


def peers_of(record: dict[str, Any]) -> list[ReferenceRun]:
    """The reference runs of the same algorithm, or of its parent, on exactly the same task."""
    folder = REFERENCE / env_folder_name(record["env"]) / safe_name(str(algorithm_behind(record)))
    if record.get("env_factory") or (record.get("algo_folder") and not _parent_of(record)):
        return []
    return [run for run in read_group(folder) if _task(run.record) == _task(record)]


def _task(record: dict[str, Any]) -> list[Any]:
    return [record["env"], record["env_args"], list(record.get("wrapper", ())), record["max_episode_steps"]]


def algorithm_behind(record: dict[str, Any]) -> Any:
    """The name of the run's algorithm, or of the bundled one that its folder was copied from."""
    return _parent_of(record) or record.get("algo")


def _parent_of(record: dict[str, Any]) -> str | None:
    if folder := record.get("algo_folder"):
        with suppress(UsageError, OSError):
            return str(read_json(Path(str(folder), "parent.json")).get("name"))
    return None


def read_group(folder: Path) -> list[ReferenceRun]:
    """In the order of their seeds. A folder without reference results has none."""
    file = folder / GROUP_FILE
    try:
        arrays = _read_arrays(file)
        names = {key.partition("/")[0] for key in arrays}
        return sorted((_unpack(arrays, folder / name) for name in names), key=lambda run: run.record["seed"])
    except _DAMAGE:
        raise UsageError(f"{file} is damaged.") from None


def reference_run(path: Path) -> ReferenceRun | None:
    """The run that a name such as ENV/ALGO/seed1 stands for."""
    return None if path.exists() else next((run for run in read_group(path.parent) if run.path == path), None)


def add_to_group(folder: Path, run: RunFolder, commit: str, **further: Any) -> None:
    """Stores a finished run beside the group's other seeds, in place of any with its own seed."""
    record = read_json(run.config) | {"reference": commit}
    about = {
        "record": record,
        "summary": run.read_summary(),
        "evaluations": read_rows(run.evaluations),
        "further": further,
    }
    _, step, reward, _, seconds = read_episodes(run.episodes).T
    # As differences from the previous episode, these compress well.
    steps, centiseconds = (
        np.diff(np.round(total).astype(np.int32), prepend=0) for total in (step, 100 * seconds)
    )
    own = {
        "json": np.array(json.dumps(about).encode()),
        "reward": reward.astype(np.float32),
        "steps": steps,
        "centiseconds": centiseconds,
    }
    arrays: dict[str, Any] = _read_arrays(folder / GROUP_FILE)
    arrays |= {f"seed{record['seed']}/{name}": array for name, array in own.items()}

    def write(partial: Path) -> None:
        with partial.open("wb") as file:
            np.savez_compressed(file, **arrays)

    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / GROUP_FILE, write)


def unpack_episodes(packed: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    step, seconds = np.cumsum(packed["steps"], dtype=float), np.cumsum(packed["centiseconds"]) / 100
    return {"reward": packed["reward"].astype(float), "step": step, "seconds": seconds}


def _read_arrays(file: Path) -> dict[str, np.ndarray]:
    if not file.is_file():
        return {}
    with file.open("rb") as opened, np.load(opened, allow_pickle=False) as arrays:
        return dict(arrays)


def _unpack(arrays: dict[str, np.ndarray], path: Path) -> ReferenceRun:
    own = {name: arrays[f"{path.name}/{name}"] for name in ("json", "reward", "steps", "centiseconds")}
    about = json.loads(own["json"].item())
    record = open_record(about["record"], path.with_name(GROUP_FILE))
    episodes = unpack_episodes(own)
    return ReferenceRun(path, record, about["summary"], about["evaluations"], episodes, about["further"])
