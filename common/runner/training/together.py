"""Plays several evaluation episodes side by side, so that one call of `act` serves them all."""

from collections.abc import Sequence
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np

from common.env import Env
from common.env._text import HELD_OUT

_AT_ONCE = 10
_COMPARE_EVERY = 3  # Steps between comparisons of one row with its single state.
# These are cheap to make, and a seed and the actions decide a whole episode.
_PLAIN_ENVIRONMENTS = ("gymnasium.envs.classic_control.", "gymnasium.envs.mujoco.")


def scores_together(env: Env, agent: Any, seeds: Sequence[int]) -> list[float] | None:
    """The scores that the episodes would have one after another, or None where that is not certain."""
    if not getattr(agent, "ACTS_ON_BATCHES", False) or hasattr(agent, "reset") or not _is_plain(env):
        return None
    while len(env.spares) < min(len(seeds), _AT_ONCE) - 1:
        env.spares.append(env.another())
    envs = [env, *env.spares]
    try:
        groups = [seeds[first : first + len(envs)] for first in range(0, len(seeds), len(envs))]
        return [score for group in groups for score in _play(envs[: len(group)], agent, group)]
    except Exception:  # Perhaps an edited `act` takes no batch. Any other error comes again, one by one.
        return None


def answered_together(env: Env, agent: Any, seeds: Sequence[int]) -> Any:
    """An agent that has its completions for these episodes ready, if it can write many at once."""
    if not (env.is_text and hasattr(agent, "act_on_all")):
        return agent
    prompts = list(dict.fromkeys(env.reset(seed=seed, options=HELD_OUT)[0] for seed in seeds))
    ready = dict(zip(prompts, agent.act_on_all(prompts), strict=True))
    return SimpleNamespace(act=lambda prompt: ready[prompt] if prompt in ready else agent.act(prompt))


def _is_plain(env: Env) -> bool:
    spec = env.raw.spec
    if spec is None or spec.additional_wrappers or env.description.factory or env.added:
        return False
    return str(spec.entry_point).startswith(_PLAIN_ENVIRONMENTS)


def _play(envs: list[Env], agent: Any, seeds: Sequence[int]) -> list[float]:
    for env, seed in zip(envs, seeds, strict=True):
        env.reset(seed=seed)
    for step in count():
        if not (playing := [env for env in envs if not env.tracker.over]):
            break
        # Each state is a matrix of one row. Its products then round exactly as those of a single state.
        states = np.array([env.tracker.state for env in playing])[:, None]
        actions = np.asarray(agent.act(states))[:, 0]
        if step % _COMPARE_EVERY == 0:
            row = step // _COMPARE_EVERY % len(playing)
            if not np.array_equal(actions[row], agent.act(states[row, 0])):
                raise ValueError("A batch gets other actions than a single state.")
        for env, action in zip(playing, actions.tolist() if actions.ndim == 1 else actions, strict=True):
            env.step(action)
    for env in envs:
        env.tracker.tally.finished.clear()
    return [env.tracker.score for env in envs]
