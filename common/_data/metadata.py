"""Finds a Minari data set, and reads what it says of itself. Nothing here imports Minari."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import gymnasium as gym

from envs._errors import BadInput
from envs._text import read_text
from envs.robot.loading import is_task

from .._loading.environment import chooses_code
from .._messages import command
from ..config import RunConfig
from ..config._values import convert, field_types
from ..config._wrapper_spec import WrapperSpec
from ..errors import UsageError

METADATA = "metadata.json"
OWN_KEY = "study_zoo"  # Under it stand the `ENV_SETTINGS` of a data set that the zoo recorded.
ENV_SETTINGS = ("env", "env_args", "wrapper", "max_episode_steps")
_MAX_BYTES = 100_000_000  # The bounds of an image space are written out, pixel by pixel.


def find_dataset(name: str) -> Path:
    """The folder that holds metadata.json, for a data set's folder or its id among Minari's local ones."""
    root = Path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets"))
    folders = [folder.expanduser() for folder in (Path(name), root / name)]
    for folder in [inner for each in folders for inner in (each / "data", each)]:
        if os.path.isfile(folder / METADATA):  # noqa: PTH113  (it takes any text, such as one that is too long)
            return folder.resolve()
    if os.path.exists(folders[0]):  # noqa: PTH110
        raise UsageError(
            f"{name} is not a Minari data set: it has no data/{METADATA}. `zoo record` makes one."
        )
    raise UsageError(
        f"There is no data set {name:.200}, here or in {root}. The zoo downloads nothing: "
        "record one with `zoo record`, or fetch one with `minari download`."
    )


def read_metadata(folder: Path) -> dict[str, Any]:
    try:
        metadata = json.loads(read_text(folder / METADATA, _MAX_BYTES))
    except BadInput as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{folder / METADATA} is damaged: it is not valid JSON ({error}).") from None
    if not isinstance(metadata, dict):
        raise UsageError(f"{folder / METADATA} is damaged: it must hold names and values between {{ and }}.")
    return metadata


def files_hash(folder: Path) -> str:
    """A fingerprint of the episodes' files. A data set keeps it when it is moved or described anew."""
    total = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.suffix in (".hdf5", ".arrow", ".parquet")):
        try:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    return total.hexdigest()[:12]


def named_environment(folder: Path) -> dict[str, Any]:
    """Those of `ENV_SETTINGS` that the data set states. They are only its word."""
    metadata, kinds = read_metadata(folder), field_types(RunConfig)
    try:
        if OWN_KEY in metadata:
            settings = {name: metadata[OWN_KEY][name] for name in ENV_SETTINGS}
        elif metadata.get("env_spec"):
            settings = _settings_of(json.loads(metadata["env_spec"]))
        else:
            return {}
        return {name: convert(name, kinds[name], value) for name, value in settings.items()}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(
            f"{folder / METADATA} is damaged: its environment is unreadable ({error!r})."
        ) from None


def _settings_of(spec: dict[str, Any]) -> dict[str, Any]:
    """Gymnasium's spec also names the code to import, which is never used."""
    usual = gym.registry[spec["id"]].kwargs if spec["id"] in gym.registry else {}
    arguments = {
        name: value
        for name, value in (spec.get("kwargs") or {}).items()
        if name != "render_mode" and (name not in usual or usual[name] != value)
    }
    return {"env": spec["id"], "env_args": arguments, "max_episode_steps": spec.get("max_episode_steps")}


def trusted_environment(folder: Path) -> dict[str, Any]:
    """The settings for a run whose user names no environment. Refuses those that would choose code."""
    settings = named_environment(folder)
    if not settings:
        raise UsageError(f"The data set in {folder} names no environment. Name it with --env.")
    env, wrappers = settings["env"], settings.get("wrapper", ())
    own = [each for each in wrappers if WrapperSpec.read(each).needs_trust]
    if code := list(filter(None, [chooses_code(env, settings["env_args"]), *own])):
        words = ["--env", env, *["--wrapper", *wrappers] * bool(wrappers)]
        raise UsageError(
            f"The data set in {folder} names {' and '.join(code)}, and the zoo never runs code that only a "
            f"data set names. If you trust it, add: {command(*words)}"
        )
    if env not in gym.registry and not is_task(env):
        raise UsageError(
            f"The data set in {folder} is from {env:.100}, which is not registered here, and the zoo never "
            f"imports code that only a data set names. Name it yourself, as in --env MODULE:{env:.100}"
        )
    return settings
