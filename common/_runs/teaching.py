"""Gets what a run learns from beside its environment: a data set, new recordings, an expert or a game."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from .._data.episodes import Episode, as_data
from .._data.experts import random_play
from .._data.metadata import files_hash, find_dataset, named_environment
from .._data.minari_files import read_episodes, require_minari
from .._data.preferences import pairs_hash, read_pairs
from .._data.recording import Recorder
from .._folder.run_folder import RunFolder
from .._loading.algorithm import algorithm_of
from .._loading.environment import split_name
from .._messages import warn
from .._training.live import progress_bar
from .._training.trainer import NO_TEACHER, Teacher
from ..config import DataConfig, ExpertConfig, PreferenceConfig, RunConfig
from ..data import Data
from ..env import Env
from ..errors import UsageError
from .experts import BY_NAME, open_expert
from .language import open_preferences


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
    for column in data._columns():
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
            "or an expert. Leave it out, or use a wrapper with a fixed scale."
        )


def _read(config: DataConfig, env: Env) -> tuple[str, Data]:
    folder = find_dataset(config.dataset)
    require_minari("--dataset")
    source = f"The data set in {folder}"
    data = as_data(read_episodes(folder, env, source), env, source)
    named = named_environment(folder).get("env")
    if named and not env.factory and split_name(named)[1] != split_name(config.env)[1]:
        warn(f"{source} is from {named:.100}, and this run is on {config.env}.")
    return f"the data set {Path(config.dataset).name}", data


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
