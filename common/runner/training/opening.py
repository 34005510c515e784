"""Finds the time limit of an environment that states none, by playing a few random episodes."""

import time
import warnings
from contextlib import closing, suppress
from dataclasses import replace

from common._seeding import Stream, seeded_globals
from common.config import RunConfig
from common.env._masks import sample_legal
from common.env._single import Env
from common.env._tracker import DEFAULT_TIME_LIMIT

from ..loading.description import Description
from ..loading.packages import package_limit

_EPISODES = 3
_MOST_STEPS = 100_000  # An episode that lasts this long counts as one that never ends.
_MOST_SECONDS = 10
_MARGIN = 10  # Where episodes differ in length, the limit is this many times the longest.


def open_env(config: RunConfig, description: Description | None = None) -> tuple[Env, bool]:
    """A new environment, and whether its time limit is one that the zoo chose."""
    first = Env(config, description)
    if first.description.max_episode_steps or first.own_limit or first.is_text:
        return first, False
    with closing(first):  # The run gets another, so that these episodes leave no trace in it.
        env = first.another()
        known = package_limit(first.raw)
        env.time_limit, is_ours = (known, False) if known else _limit_for(_play(first))
    env.description = replace(env.description, max_episode_steps=env.time_limit)
    return env, is_ours


def _limit_for(endings: list[tuple[int, bool]]) -> tuple[int, bool]:
    """A limit that lets such episodes end by themselves, and whether it may still cut one short."""
    lengths = {length for length, _ in endings}
    truncated_at = {length for length, truncated in endings if truncated}
    longest = max(lengths, default=0)
    if longest <= DEFAULT_TIME_LIMIT and truncated_at == {longest}:
        return DEFAULT_TIME_LIMIT, False
    if longest > DEFAULT_TIME_LIMIT and len(lengths) == 1 and len(endings) == _EPISODES:
        return longest, False
    return max(DEFAULT_TIME_LIMIT, longest * _MARGIN), True


def _play(env: Env) -> list[tuple[int, bool]]:
    """The length of each episode that was seen to end, and whether it was truncated."""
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
                    return endings
            else:
                break
    return endings
