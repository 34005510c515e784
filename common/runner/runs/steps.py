"""A run as plain functions, for scripts. `common.utils` offers them."""

import dataclasses
from contextlib import closing
from pathlib import Path
from typing import Any

from common._seeding import Stream, seeded_globals
from common.config import RunConfig
from common.env import Env
from common.errors import UsageError

from ..loading.algorithm import algorithm_of, find_algorithm
from ..loading.environment import EnvFactory
from ..plots.smoothing import moving_average
from ..settings.layers import request_for, resolve
from ..training.agent import Agent, new_agent, set_model
from ..training.kind import kind_of
from ..training.opening import open_env
from ..training.trainer import Trainer


def make_config(algo: str | Path, **settings: Any) -> Any:
    """The config of an algorithm, by name or folder: the preset for `env`, with these settings on top."""
    request = resolve(find_algorithm(algo), settings)
    if request.environment.factory is not None:
        raise UsageError("A config names its environment in text. Give a class or factory to make_env.")
    return request.config


def make_env(config: RunConfig, factory: EnvFactory | None = None) -> Env:
    """The config's environment, or the factory's, with the spaces that the algorithm's agent expects."""
    return open_env(request_for(algorithm_of(config), config, factory))


def make_agent(config: RunConfig, env: Env) -> Any:
    """An untrained agent of the algorithm that the config belongs to."""
    return new_agent(algorithm_of(config), config, env)


def make_trainer(config: RunConfig, env: Env, agent: Agent) -> Trainer:
    trainer = Trainer(request_for(algorithm_of(config), config, env.description.factory), env, agent)
    trainer.measures = False  # Nobody reads the metrics.
    return trainer


def train(config: RunConfig, env: Env, agent: Agent) -> tuple[list[float], list[float]]:
    """Trains for the config's budget, and gives each episode's return and their moving average.

    With `keep="best"`, the agent ends up holding the model that did best in the evaluations on the way.
    """
    if config.keep == "last":
        config = dataclasses.replace(config, eval_every=0)
    rewards: list[float] = []
    with closing(make_trainer(config, env, agent)) as trainer, seeded_globals(config.seed, Stream.TRAINING):
        trainer.train(lambda episodes: rewards.extend(episode[2] for episode in episodes))
    if trainer.best is not None:
        set_model(agent, trainer.best, "The best model")
    return rewards, moving_average(rewards).tolist()


def evaluate(config: RunConfig, env: Env, agent: Agent) -> tuple[list[float], list[float]]:
    """Plays `eval_episodes` without exploration, on seeds that training never sees."""
    algorithm = algorithm_of(config)
    rewards = (
        kind_of(algorithm)(algorithm, config).evaluate(env, agent, config.eval_episodes, Stream.FINAL).rewards
    )
    return rewards.tolist(), moving_average(rewards).tolist()
