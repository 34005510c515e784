"""The reference results: run folders without models, whose episodes are packed to stay small."""

import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import UsageError
from common.runner import RunFolder, env_folder_name, read_episodes, read_json

MARKER = "REFERENCE.md"  # A search for runs passes over a folder that holds this file.
_INSTALLED = Path(__file__).parents[1] / "reference"
ROOT = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "outputs" / "reference"
_PACKED = "episodes.npz"


def reference_runs(records: list[dict[str, Any]], notes: list[str]) -> list[Path]:
    """For each run, those of its algorithm or its parent on its environment, or else all that are on it."""
    folders: dict[Path, None] = {}
    for env, algo in dict.fromkeys((record["env"], algorithm_behind(record)) for record in records):
        place = ROOT / env_folder_name(env or "")
        if not place.is_dir():
            notes.append(f"There are no reference results on {env or 'an unknown environment'}.")
            continue
        own = [folder for folder in place.iterdir() if folder.name == algo]
        folders |= dict.fromkeys(own or sorted(folder for folder in place.iterdir() if folder.is_dir()))
    return list(folders)


def algorithm_behind(record: dict[str, Any]) -> Any:
    """The name of the run's algorithm, or of the bundled one that its folder was copied from."""
    if folder := record.get("algo_folder"):
        with suppress(UsageError, OSError):
            return str(read_json(Path(str(folder), "parent.json")).get("name"))
    return record.get("algo")


def pack(run: RunFolder, target: RunFolder, commit: str) -> None:
    target.results.mkdir(parents=True, exist_ok=True)
    target.write_record(run.read_record() | {"reference": commit})
    shutil.copyfile(run.summary, target.summary)
    shutil.copyfile(run.evaluations, target.evaluations)
    _, step, reward, _, seconds = read_episodes(run.episodes).T
    steps, centiseconds = (
        np.diff(np.round(total).astype(np.int32), prepend=0) for total in (step, 100 * seconds)
    )
    np.savez_compressed(
        target.results / _PACKED, reward=reward.astype(np.float32), steps=steps, centiseconds=centiseconds
    )


def is_packed(folder: RunFolder) -> bool:
    return (folder.results / _PACKED).exists()


def unpack_episodes(folder: RunFolder) -> dict[str, np.ndarray]:
    try:
        with np.load(folder.results / _PACKED, allow_pickle=False) as packed:
            step, seconds = np.cumsum(packed["steps"], dtype=float), np.cumsum(packed["centiseconds"]) / 100
            return {"reward": packed["reward"].astype(float), "step": step, "seconds": seconds}
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise UsageError(f"{folder.results / _PACKED} is damaged.") from None
