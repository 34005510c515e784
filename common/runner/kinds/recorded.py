"""Gets what a run learns from beside its environment: a data set, new recordings, an expert or a game."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from common.config import DataConfig, ExpertConfig, PreferenceConfig, RunConfig
from common.data import Data
from common.env import Env
from common.errors import UsageError

from ..data.episodes import Episode, as_data, from_rows
from ..data.experts import BY_NAME, random_play
from ..data.flat_files import read_arrays
from ..data.metadata import files_hash, find_dataset, stated_environment
from ..data.minari_files import read_episodes, require_minari
from ..data.preferences import pairs_hash, read_pairs
from ..data.recording import Recorder
from ..folder.run_folder import RunFolder
from ..loading.algorithm import algorithm_of
from ..loading.description import Description
from ..loading.environment import EnvFactory
from ..runs.experts import open_expert
from ..storage.records import to_json
from ..training.agent import world_in
from ..training.live import progress_bar
from ..training.trainer import NO_TEACHER, Teacher
from ._sources import expert_environment
from .preferences import open_preferences


def describe(config: RunConfig, factory: EnvFactory | None) -> Description:
    """A run's environment. With a data set or an expert from the same one, it is in their world too."""
    description, source = Description.of(vars(config), factory), None
    if isinstance(config, DataConfig) and config.dataset:
        source = stated_environment(find_dataset(config.dataset))
    elif isinstance(config, ExpertConfig) and (source := expert_environment(config.expert)):
        source = replace(source, world=world_in(RunFolder(config.expert).load_model()))
    if source and source.is_named(description.env) and to_json(source.env_args) == to_json(config.env_args):
        return replace(description, world=source.world)
    return description


def open_teacher(config: RunConfig, env: Env, quiet: bool = True) -> Teacher:
    if algorithm_of(config).spaces.needs_game:
        return Teacher(env.game)
    if isinstance(config, PreferenceConfig):
        return open_preferences(config, env, quiet)
    if not isinstance(config, ExpertConfig):
        return NO_TEACHER
    refuse_statistics(env)
    if not isinstance(config, DataConfig):
        expert = open_expert(config.expert, env)
        return Teacher(expert, {"source": expert.name, "files": source_hash(config)})
    source, data = _read(config, env) if config.dataset else _record(config, env, quiet)
    content = hashlib.sha256()
    for column in data._columns()[:-1]:  # The last follows from how the episodes were stored.
        content.update(column.data)
    returns = data.returns
    sizes = {"episodes": len(returns), "steps": len(data), "mean_return": float(returns.mean())}
    hashes = {"files": source_hash(config), "content": content.hexdigest()[:12]}
    return Teacher(data, {"source": source} | hashes | sizes)


def source_hash(config: RunConfig) -> str:
    """A fingerprint of the files that --dataset or --expert names, or "" where they name none."""
    if isinstance(config, DataConfig) and config.dataset:
        return files_hash(find_dataset(config.dataset))
    if isinstance(config, PreferenceConfig) and config.dataset:
        return pairs_hash(read_pairs(config.dataset).values())
    if not isinstance(config, ExpertConfig) or config.expert in BY_NAME:
        return ""
    folder = RunFolder(config.expert)
    model = folder.model if folder.summary.exists() else folder.checkpoint
    return hashlib.sha256(model.read_bytes()).hexdigest()[:12] if model.is_file() else ""


def has_changed(before: Any, now: dict[str, Any] | None) -> bool:
    """Whether two of `Teacher.record` stand for different data or experts. Moving one changes nothing."""
    key = "content" if now and "content" in now else "files"
    return now is not None and not (isinstance(before, dict) and before.get(key) == now[key])


def refuse_statistics(env: Env) -> None:
    if env.tracker.statistics.learns:
        raise UsageError(
            "A wrapper with running statistics, such as NormalizeObservation, does not go with recorded data "
            "or an expert. Record and train without it, or with a wrapper that has a fixed scale."
        )


def _read(config: DataConfig, env: Env) -> tuple[str, Data]:
    place, source = find_dataset(config.dataset), f"The data set {config.dataset}"
    if place.is_file():
        episodes = from_rows(read_arrays(place), source)
    else:
        require_minari("--dataset")
        episodes = read_episodes(place, env, source)
    return f"the data set {Path(config.dataset).name}", as_data(episodes, env, source)


def _record(config: DataConfig, env: Env, quiet: bool) -> tuple[str, Data]:
    plan = [(random_play(env), config.random_episodes, 0.0, False)] * bool(config.random_episodes)
    if config.expert_episodes:
        expert = open_expert(config.expert, env)
        plan.insert(0, (expert, config.expert_episodes, config.noise, config.only_successes))
    if not quiet:
        parts = " and ".join(f"{count:,} episodes of {policy.name}" for policy, count, *_ in plan)
        print(f"No --dataset was given, so this run first records {parts}.", file=sys.stderr)
    with closing(env.another()) as spare:
        spare.tracker.where = " of recording"
        recorder = Recorder(spare, config.seed)
        episodes = (episode for part in plan for episode in recorder.record(*part))
        total = config.expert_episodes + config.random_episodes
        data = as_data(counted(episodes, total, quiet), env, "The recording")
    return " and ".join(policy.name for policy, *_ in plan), data


def counted(episodes: Iterator[Episode], total: int, quiet: bool) -> Iterator[Episode]:
    """The same episodes, with a progress bar."""
    with closing(progress_bar("recording", total, quiet)) as bar:
        for episode in episodes:
            bar.update()
            yield episode
