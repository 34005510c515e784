"""Finds a data set, and reads what it says of itself. Nothing here imports Minari."""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from common.errors import UsageError

from ..loading.description import Description
from ..storage.records import from_stored, read_json
from .flat_files import SUFFIXES, WANTED

METADATA = "metadata.json"
OWN_KEY = "study_zoo"  # Under it stands the description of the environment, in a data set that the zoo wrote.
_MAX_BYTES = 100_000_000  # The bounds of an image space are written out, pixel by pixel.
# They change nothing that an agent sees.
_LEFT_OUT = ("DataCollector", "HumanRendering", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection")


def find_dataset(name: str) -> Path:
    """A file of flat arrays, or the folder that holds a Minari data set's metadata.json."""
    root = Path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets"))
    places = [place.expanduser() for place in (Path(name), root / name)]
    for folder in [inner for each in places for inner in (each / "data", each)]:
        if os.path.isfile(folder / METADATA):  # noqa: PTH113  (it takes any text, such as one that is too long)
            return folder.resolve()
    if not os.path.exists(place := places[0]):  # noqa: PTH110
        raise UsageError(
            f"There is no data set {name:.200}, here or in {root}. The zoo downloads nothing: "
            "record one with `zoo record`, or fetch one with `minari download`."
        )
    if place.is_dir():
        raise UsageError(
            f"{name} is not a Minari data set: it has no data/{METADATA}. `zoo record` makes one."
        )
    if place.suffix.lower() not in SUFFIXES:
        raise UsageError(f"The zoo cannot read {name}. {WANTED}")
    return place.resolve()


def read_metadata(folder: Path) -> dict[str, Any]:
    return read_json(folder / METADATA, _MAX_BYTES)


def files_hash(place: Path) -> str:
    """A fingerprint of the episodes' files. A data set keeps it when it is moved or described anew."""
    total = hashlib.sha256()
    inside = (path for path in place.rglob("*") if path.suffix in (".hdf5", ".arrow", ".parquet"))
    for path in [place] if place.is_file() else sorted(inside):
        try:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    return total.hexdigest()[:12]


def stated_environment(place: Path) -> Description | None:
    """The environment in which the data set says that a policy is to be scored. It is not yet trusted."""
    if place.is_file():
        return None
    metadata = read_metadata(place)
    try:
        if OWN_KEY in metadata:
            own = from_stored(metadata[OWN_KEY], place / METADATA)
            return replace(Description.of(own), world=own.get("world"))
        spec = metadata.get("eval_env_spec") or metadata.get("env_spec")
        return Description.of(_settings_of(json.loads(spec))) if spec else None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(
            f"{place / METADATA} is damaged: its environment is unreadable ({error!r})."
        ) from None


def stated_class(place: Path) -> str:
    """The name of the class behind the data set's id, by which a user may name the same environment."""
    spec = read_metadata(place).get("env_spec") if place.is_dir() else None
    return str(json.loads(spec).get("entry_point")).rpartition(":")[2] if spec else ""


def _settings_of(spec: dict[str, Any]) -> dict[str, Any]:
    """Gymnasium's spec also names the environment's code, which is never imported."""
    usual = gym.registry[spec["id"]].kwargs if spec["id"] in gym.registry else {}
    arguments = {
        name: value
        for name, value in (spec.get("kwargs") or {}).items()
        if name != "render_mode" and (name not in usual or usual[name] != value)
    }
    wrappers = [each for each in spec.get("additional_wrappers") or () if each["name"] not in _LEFT_OUT]
    return {
        "env": spec["id"],
        "env_args": arguments,
        "wrapper": list(map(_wrapper_text, wrappers)),
        "max_episode_steps": spec.get("max_episode_steps"),
    }


def _wrapper_text(wrapper: dict[str, Any]) -> str:
    module, _, name = wrapper["entry_point"].rpartition(":")
    arguments = ", ".join(f"{key}={value!r}" for key, value in (wrapper["kwargs"] or {}).items())
    return (
        f"{name}({arguments})"
        if module.startswith("gymnasium.wrappers.")
        else f"{module}:{name}({arguments})"
    )
