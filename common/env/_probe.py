"""Finds the time limit of an environment that states none, by playing a few random episodes."""

import time
import warnings
from contextlib import closing, suppress
from dataclasses import replace

from .._loading.environment import EnvFactory
from .._seeding import Stream, seeded_globals
from ..config import RunConfig
from ._masks import sample_legal
from ._single import Env
from ._tracker import DEFAULT_TIME_LIMIT

_EPISODES = 3
_MOST_STEPS = 100_000  # An episode that lasts this long counts as one that never ends.
_MOST_SECONDS = 10
_MARGIN = 10  # Where episodes differ in length, the limit is this many times the longest.


def open_env(config: RunConfig, factory: EnvFactory | None = None) -> tuple[Env, bool]:
    """A new environment, and whether its time limit is one that the zoo chose."""
    first = Env(config, factory)
    if config.max_episode_steps or first.own_limit or first.is_text:
        return first, False
    with closing(first):  # The run gets another, so that these episodes leave no trace in it.
        env = first.another()
        endings = _play(first)
    lengths = {length for length, _ in endings}
    truncated_at = {length for length, truncated in endings if truncated}
    longest, regular = max(lengths, default=0), len(lengths) == 1
    if longest > DEFAULT_TIME_LIMIT and (truncated_at or regular):
        env.time_limit = longest if regular else longest * _MARGIN
        env.config = replace(config, max_episode_steps=env.time_limit)
        return env, not regular
    return env, truncated_at != {longest}


def _play(env: Env) -> list[tuple[int, bool]]:
    """Each episode's length, and whether it was truncated. Empty if one never ends, or fails."""
    endings: list[tuple[int, bool]] = []
    deadline = time.monotonic() + _MOST_SECONDS
    env.time_limit, env.tracker.reported = _MOST_STEPS + 1, set()
    env.action_space.seed(0)  # The same episodes for every seed, so that all runs get the same limit.
    # Whatever goes wrong here is reported by the run itself, with its step.
    with suppress(Exception), warnings.catch_warnings(action="ignore"), seeded_globals(0, Stream.INTERIM):
        for seed in range(_EPISODES):
            env.reset(seed=seed)
            for step in range(1, _MOST_STEPS + 1):
                _, _, terminated, truncated, _ = env.step(sample_legal(env.action_space, env.mask))
                if terminated or truncated:
                    endings.append((step, truncated))
                    break
                if time.monotonic() > deadline:
                    return [(length, truncated) for length, truncated in endings if truncated]
            else:
                return []
        return endings
    return []
