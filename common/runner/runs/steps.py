"""A run as plain functions, for scripts. `common.utils` offers them."""

import dataclasses
from pathlib import Path
from typing import Any

from common._seeding import Stream, seeded_globals
from common.config import RunConfig
from common.env import Env
from common.errors import UsageError

from ..kinds.preferences import final_evaluation
from ..kinds.recorded import describe, open_teacher
from ..loading.algorithm import find_algorithm
from ..loading.environment import EnvFactory
from ..plots.smoothing import moving_average
from ..settings.layers import resolve
from ..training.agent import Agent, set_model
from ..training.opening import open_env
from ..training.trainer import Trainer


def make_config(algo: str | Path, **settings: Any) -> Any:
    """The config of an algorithm, by name or folder: the preset for `env`, with these settings on top."""
    config, factory = resolve(find_algorithm(algo), settings)
    if factory is not None:
        raise UsageError("A config names its environment in text. Give a class or factory to make_env.")
    return config


def make_env(config: RunConfig, factory: EnvFactory | None = None) -> Env:
    """The config's environment, or the factory's, with the spaces that the algorithm's agent expects."""
    return open_env(config, describe(config, factory))[0]


def train(config: RunConfig, env: Env, agent: Agent) -> tuple[list[float], list[float]]:
    """Trains for the config's budget, and gives each episode's return and their moving average.

    With `keep="best"`, the agent ends up holding the model that did best in the evaluations on the way.
    """
    if config.keep == "last":
        config = dataclasses.replace(config, eval_every=0)
    rewards: list[float] = []
    trainer = Trainer(config, env, agent, teacher=open_teacher(config, env))
    trainer.measures = False  # Nobody reads the metrics.
    try:
        with seeded_globals(config.seed, Stream.TRAINING):
            trainer.train(lambda episodes: rewards.extend(episode[2] for episode in episodes))
    finally:
        trainer.close()
    if trainer.best is not None:
        set_model(agent, trainer.best, "The best model")
    return rewards, moving_average(rewards).tolist()


def evaluate(config: RunConfig, env: Env, agent: Agent) -> tuple[list[float], list[float]]:
    """Plays `eval_episodes` without exploration, on seeds that training never sees."""
    rewards = final_evaluation(config, env, agent).rewards
    return rewards.tolist(), moving_average(rewards).tolist()
