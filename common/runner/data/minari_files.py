"""Reads and writes episodes in Minari's format."""

import importlib.util
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from common._messages import without_absolute_paths
from common.env import Env
from common.errors import RunError, UsageError
from envs._errors import install_line

from ..loading.description import Description
from ..loading.environment import copy_bundled_files, data_files
from ..storage.paths import shortened
from ..storage.records import to_json, to_stored
from .episodes import Episode, check_spaces, passed_through, wrappers_to_pass
from .metadata import METADATA, OWN_KEY, read_metadata, stated_environment

# Among an episode's infos. Like all of them it has an entry for the reset, which here is a filler.
LABELS = "expert_action"
_REPEATS = "last_observation_is_repeated"  # In the metadata, for episodes that came without theirs.


def require_minari(what: str) -> None:
    if not all(map(importlib.util.find_spec, ("minari", "h5py"))):
        raise UsageError(f"{what} needs the minari extra. {install_line('minari')}")


def read_episodes(folder: Path, env: Env, description: Description, source: str) -> Iterator[Episode]:
    """`source` names the data set in a message."""
    from minari.dataset._storages import get_minari_storage
    from minari.serialization import deserialize_space

    metadata, stated = read_metadata(folder), stated_environment(folder)
    try:
        # Minari's own `load_dataset` would import the environment's code to learn a space that is missing.
        observations, actions = (
            deserialize_space(metadata[name]) if name in metadata else getattr(env.raw, name)
            for name in ("observation_space", "action_space")
        )
        added = wrappers_to_pass(source, observations, _not_stated(stated, env, description.wrapper))
        check_spaces(source, observations, actions, added[0].env if added else env.raw, env.name)
        jpeg = bool(metadata.get("jpeg_encoding", True))
        storage = get_minari_storage(metadata["data_format"])(folder, observations, actions, jpeg)
        for stored in (
            storage.get_episodes(range(metadata["total_episodes"])) if metadata["total_episodes"] else ()
        ):
            episode = _episode(stored, observations, actions)
            episode.last_is_known = not metadata.get(_REPEATS)
            yield passed_through(episode, added)
    except UsageError:
        raise
    except ImportError as error:  # A format other than HDF5. Minari's message has the command.
        raise UsageError(f"{source} cannot be read: {error}") from None
    except Exception as error:  # Minari and h5py raise many kinds.
        raise UsageError(f"{source} is damaged: {' '.join(repr(error).split()):.300}") from None


def _not_stated(stated: Description | None, env: Env, wrappers: tuple[str, ...]) -> list[gym.Wrapper]:
    """The wrappers that the run has beyond those of the data set, the innermost first."""
    if stated is None or not stated.has_wrappers(wrappers[: len(stated.wrapper)]):
        return []  # The user's own list stands for the data set's.
    return env.added[: len(wrappers) - len(stated.wrapper)][::-1]


def _episode(stored: dict[str, Any], observations: spaces.Space, actions: spaces.Space) -> Episode:
    rewards, terminations = np.asarray(stored["rewards"], float), np.asarray(stored["terminations"], bool)
    episode = Episode(
        _rows(stored["observations"], observations),
        _rows(stored["actions"], actions),
        list((stored.get("infos") or {}).get(LABELS, ()))[1:],
        rewards.reshape(len(rewards)).tolist(),
        bool(terminations[-1:].any()),
    )
    counts = [len(episode.observations) - 1, len(episode.actions), len(terminations)]
    if {*counts, len(episode.labels or rewards)} != {len(rewards)}:
        raise ValueError(
            f"episode {stored['id']} has {counts[0] + 1} observations, {counts[1]} actions, {len(rewards)} "
            f"rewards and {counts[2]} terminations"
        )
    if terminations[:-1].any():
        raise ValueError(f"episode {stored['id']} goes on after it has terminated")
    return episode


def _rows(columns: Any, space: spaces.Space) -> list[Any]:
    """Minari keeps an array for each part of a compound space. This gives a value for each step."""
    if isinstance(space, spaces.Dict):
        parts = [_rows(columns[key], part) for key, part in space.items()]
        return [dict(zip(space, row, strict=True)) for row in zip(*parts, strict=True)]
    if isinstance(space, spaces.Tuple):
        return list(zip(*map(_rows, columns, space), strict=True))
    return list(columns)


def _columns(rows: list[Any], space: spaces.Space) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _columns([row[key] for row in rows], part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_columns([row[index] for row in rows], part) for index, part in enumerate(space))
    return np.array(rows, space.dtype).reshape(len(rows), *space.shape or ())


def write_dataset(
    out: Path,
    episodes: Iterable[Episode],
    env: Env,
    description: Description,
    about: str,
    repeats: bool = False,
) -> None:
    """`out` gets the whole data set, or stays as it was. With `repeats`, no episode's last state is known."""
    import minari
    from minari.dataset.minari_storage import MinariStorage

    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".recording-", dir=out.parent.resolve()))  # Minari needs that.
    except OSError as error:
        raise UsageError(f"Cannot make the folder {out}: {error.strerror}.") from None
    try:
        raw, data = env.raw, scratch / "data"
        storage = MinariStorage.new(data, raw.observation_space, raw.action_space, jpeg_encoding=False)
        storage.update_episodes(_buffer(episode, env) for episode in episodes)
        name = re.sub(r"[^-\w]", "_", out.name, flags=re.ASCII)
        metadata = {
            "dataset_id": name if re.fullmatch(r".+-v\d+", name) else f"{name}-v0",
            "minari_version": minari.__version__,
            "description": without_absolute_paths(about),
            OWN_KEY: json.loads(to_json(to_stored(_described(env, description, data), data / METADATA))),
            _REPEATS: repeats,
        }
        with suppress(TypeError, ValueError):  # A spec that holds a function has no JSON.
            spec = raw.spec and replace(raw.spec, max_episode_steps=env.time_limit).to_json()
            if spec and shortened(spec, data) == spec:  # Other programs could not follow a shortened path.
                metadata["env_spec"] = spec
        storage.update_metadata(metadata)
        out.mkdir(exist_ok=True)
        data.rename(out / "data")
    except OSError as error:
        raise RunError(f"Cannot write {out}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(scratch)


def _described(env: Env, description: Description, folder: Path) -> dict[str, Any]:
    files = data_files(description.env_args)
    files |= copy_bundled_files(description.env, files, folder)
    return description.settings | {
        "env_args": description.env_args | {key: str(path) for key, path in files.items()},
        "max_episode_steps": env.time_limit,
        "world": env.tracker.statistics.world,
    }


def _buffer(episode: Episode, env: Env) -> Any:
    from minari.data_collector import EpisodeBuffer

    last, labels = np.arange(len(episode.rewards))[::-1] == 0, episode.labels[:1] + episode.labels
    return EpisodeBuffer(
        seed=episode.seed,
        observations=_columns(episode.observations, env.raw.observation_space),
        actions=_columns(episode.actions, env.raw.action_space),
        rewards=episode.rewards,
        terminations=list(last & episode.terminated),
        truncations=list(last & (not episode.terminated)),
        infos={LABELS: _columns(labels, env.raw.action_space)} if labels else {},
    )
