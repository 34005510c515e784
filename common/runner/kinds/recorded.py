"""The loop gets recorded episodes: as `train_update(data, agent, progress)`, or as its last argument."""

import hashlib
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from common.config import DataConfig
from common.data import Data
from common.env import Env
from common.errors import UsageError
from envs._world import State

from ..data.episodes import as_data, from_rows
from ..data.experts import random_play
from ..data.flat_files import check_names, read_arrays
from ..data.metadata import files_hash, find_dataset, stated_class, stated_environment
from ..data.minari_files import read_episodes, require_minari
from ..data.recording import Recorder, refuse_statistics
from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..loading.environment import EnvFactory
from ..runs.experts import open_expert
from ..training.kind import Loop
from ..training.live import counted
from ._sources import source_settings, source_world
from .expert import WithExpert


class Recorded(WithExpert):
    """The episodes are those of --dataset, or else the run records its expert."""

    rank = 2

    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return issubclass(algorithm.config_class, DataConfig)

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        refuse_statistics(env)
        source, data = (
            self._read(env, description) if self.config.dataset else self._record(env, description, quiet)
        )
        content = hashlib.sha256()
        for column in data._columns()[:-1]:  # The last follows from how the episodes were stored.
            content.update(column.data)
        returns = data.returns
        hashes = {"files": self.files_hash(), "content": content.hexdigest()[:12]}
        sizes = {"episodes": len(returns), "steps": len(data), "mean_return": float(returns.mean())}
        state, next_state = (env.tracker.with_mask(each, None) for each in (data.state, data.next_state))
        given = replace(data, state=state, next_state=next_state)  # In the form of the states that it plays.
        loop = self._given(given, env, description, {"source": source} | hashes | sizes)
        return loop._replace(steps=data) if self.algorithm.counts_updates else loop

    @classmethod
    def located(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        if not settings.get("dataset"):
            return super().located(settings)
        place = find_dataset(settings["dataset"])
        return {"dataset": str(place.parent if place.name == "data" else place)}

    @classmethod
    def implied(cls, chosen: Mapping[str, Any], factory: EnvFactory | None) -> dict[str, Any]:
        if not chosen.get("dataset"):
            return super().implied(chosen, factory)
        place, source = find_dataset(chosen["dataset"]), f"The data set {chosen['dataset']}"
        if place.is_file():
            check_names(place)
        if stated := stated_environment(place):
            return source_settings(stated, chosen, factory, source, "data set", stated_class(place))
        if "env" not in chosen:
            raise UsageError(f"{source} does not say which environment it is from. Name it with --env.")
        return {}

    def world(self, description: Description) -> State | None:
        if not self.config.dataset:
            return super().world(description)
        return source_world(stated_environment(find_dataset(self.config.dataset)), description)

    def files_hash(self) -> str:
        return files_hash(find_dataset(self.config.dataset)) if self.config.dataset else super().files_hash()

    def _read(self, env: Env, description: Description) -> tuple[str, Data]:
        place, source = find_dataset(self.config.dataset), f"The data set {self.config.dataset}"
        if place.is_file():
            episodes = from_rows(read_arrays(place), source)
        else:
            require_minari("--dataset")
            episodes = read_episodes(place, env, description, source)
        return f"the data set {Path(self.config.dataset).name}", as_data(episodes, env, source)

    def _record(self, env: Env, description: Description, quiet: bool) -> tuple[str, Data]:
        config, plan = self.config, []
        if config.expert_episodes:
            expert = open_expert(config.expert, env, description)
            plan.append((expert, config.expert_episodes, config.noise, config.only_successes))
        if config.random_episodes:
            plan.append((random_play(env), config.random_episodes, 0.0, False))
        if not quiet:
            parts = " and ".join(f"{count:,} episodes of {policy.name}" for policy, count, *_ in plan)
            print(f"No --dataset was given, so this run first records {parts}.", file=sys.stderr)
        with closing(env.another()) as spare:
            spare.tracker.where = " of recording"
            recorder = Recorder(spare, config.seed)
            episodes = (episode for part in plan for episode in recorder.record(*part))
            total = config.expert_episodes + config.random_episodes
            data = as_data(counted("recording", episodes, total, quiet), env, "The recording")
        return " and ".join(policy.name for policy, *_ in plan), data


KIND = Recorded
