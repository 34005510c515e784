"""The start of a folder's default run, beside the parent's reference curves."""

from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from common.errors import RunError, UsageError
from common.runner import (
    REFERENCE,
    Algorithm,
    Stream,
    env_folder_name,
    prepare,
    read_group,
    resolve,
    seeded_globals,
)

_SECONDS = 3.0  # It goes as far as the reference runs got in this time.


class _FarEnough(Exception):
    pass


def compare_with_reference(algorithm: Algorithm, parent: Algorithm, seed: int) -> str:
    env = parent.config_class.env
    if parent.counts_updates:
        return "It has no training rewards to compare. `zoo sweep` shows whether the difference matters."
    if parent.writes_text:
        return "A run of a real model takes minutes. `zoo sweep` shows whether the difference matters."
    curves = [run.episodes for run in read_group(REFERENCE / env_folder_name(env) / parent.name)]
    if not curves:
        return f"{parent.name} has no reference curves, so it is unknown whether the difference matters."
    steps = int(np.median([np.interp(_SECONDS, curve["seconds"], curve["step"]) for curve in curves]))
    episodes: list[Any] = []
    with ExitStack() as stack, suppress(_FarEnough):
        try:
            trainer = prepare(resolve(algorithm, {"env": env, "seed": seed, "eval_every": 0}), stack)
            trainer.measures = False

            def collect(finished: list[Any]) -> None:
                episodes.extend(finished)
                if trainer.tally.steps >= steps:
                    raise _FarEnough

            with seeded_globals(seed, Stream.TRAINING):
                trainer.train(collect)
        except (RunError, UsageError) as error:
            return f"A short run on {env} stopped: {error}"
    if not episodes:
        return f"A short run on {env} finished no episode, so it is unknown whether the difference matters."
    _, ends, rewards, *_ = np.transpose(episodes)
    steps = min(steps, int(ends[-1]))
    own = _late_reward(ends, rewards, steps)
    usual = [_late_reward(curve["step"], curve["reward"], steps) for curve in curves]
    place = "below" if own < min(usual) else "above" if own > max(usual) else "within"
    return (
        f"After {steps:,} steps on {env}, its training reward is {own:.4g}. That is {place} the range of "
        f"{len(usual)} runs of {parent.name} ({min(usual):.4g} to {max(usual):.4g}). One seed is only a hint."
    )


def _late_reward(ends: np.ndarray, rewards: np.ndarray, steps: int) -> float:
    """The mean over the episodes that end in the last third of those steps."""
    last = max(1, int(ends.searchsorted(steps, side="right")))
    return float(rewards[min(int(ends.searchsorted(steps * 2 / 3)), last - 1) : last].mean())
