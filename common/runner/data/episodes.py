"""Episodes in the environment's own spaces, and their translation into those of an agent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from common.data import Data
from common.env import Env
from common.env._actions import BadAction
from common.env._observations import BadObservation
from common.errors import UsageError

from ..loading.wrappers import changes_nothing

# The `reset` and `step` of a wrapper that remembers nothing of an episode.
_STEP_BY_STEP = [(kind.reset, kind.step) for kind in (gym.ObservationWrapper, gym.RewardWrapper)]


@dataclass
class Episode:
    observations: list[Any]  # One more than there are steps.
    actions: list[Any] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)  # The expert's actions before noise. Empty without noise.
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False
    seed: int | None = None
    last_is_known: bool = True  # False where the last observation only repeats the one before it.


def from_rows(arrays: Sequence[Any], source: str) -> Iterator[Episode]:
    """From observations, actions, rewards, terminated, truncated and next observations, which may be None."""
    names = ("observations", "actions", "rewards", "terminated", "truncated", "next observations")
    try:
        columns = {name: _rows(each) for name, each in zip(names, arrays, strict=True) if each is not None}
        if len({len(each) for each in columns.values()}) > 1:
            counts = ", ".join(f"{len(each):,} {name}" for name, each in columns.items())
            raise ValueError(f"it needs a row for each step, and has {counts}")
        rewards, *flags = (np.array(columns[name], float).reshape(len(columns[name])) for name in names[2:5])
        if not np.isin(flags, (0, 1)).all():
            raise ValueError("the flags that end an episode must be true or false")
    except (TypeError, ValueError) as error:
        raise UsageError(f"{source} cannot be used: {error}.") from None
    observations, following = columns["observations"], columns.get("next observations")
    for first, end in pairwise(sorted({0, *np.flatnonzero(np.any(flags, axis=0)) + 1, len(rewards)})):
        yield Episode(
            [*observations[first:end], (following or observations)[end - 1]],
            columns["actions"][first:end],
            rewards=rewards[first:end].tolist(),
            terminated=bool(flags[0][end - 1]),
            last_is_known=following is not None,
        )


def _rows(column: Any) -> list[Any]:
    if isinstance(column, Mapping):
        parts = zip(*map(_rows, column.values()), strict=True)
        return [dict(zip(column, row, strict=True)) for row in parts]
    if hasattr(column, "__array__"):  # A table's own `list` would give the names of its columns.
        column = np.asarray(column)
    return list(column)


def as_data(episodes: Iterable[Episode], env: Env, source: str) -> Data:
    """`source` names the episodes in a message."""
    parts = []
    for number, episode in enumerate(episodes):
        try:
            if episode.rewards:
                parts.append(_translated(episode, env))
        except (BadObservation, BadAction) as problem:
            raise UsageError(f"{source} cannot be used: episode {number} holds {problem}.") from None
        if not np.isfinite(episode.rewards).all():
            what = "a NaN" if np.isnan(episode.rewards).any() else "an infinite"
            raise UsageError(f"{source} cannot be used: episode {number} holds {what} reward.")
    if not parts:
        raise UsageError(f"{source} is empty: it holds no step.")
    return Data._joined(parts)


def _translated(episode: Episode, env: Env) -> Data:
    tracker = env.tracker
    states = np.array([tracker.observations.encode(each) for each in episode.observations])
    actions = np.array([tracker.actions.encode(each) for each in episode.actions])
    labels = (
        np.array([tracker.actions.encode(each) for each in episode.labels]) if episode.labels else actions
    )
    steps_left = np.arange(len(actions))[::-1]
    terminated = (steps_left == 0) & episode.terminated
    rewards = np.array(episode.rewards, float)
    known = (steps_left > 0) | episode.terminated | episode.last_is_known
    return Data(states[:-1], actions, labels, rewards, states[1:], terminated, steps_left, known)


def check_spaces(
    source: str, observations: spaces.Space, actions: spaces.Space, env: gym.Env, name: str
) -> None:
    """Observations may have other bounds. Actions may not, since an action would then mean something else."""
    for kind, theirs, own, fits in (
        ("observations", observations, env.observation_space, _same_shape),
        ("actions", actions, env.action_space, _same_actions),
    ):
        if not fits(theirs, own):
            text = f"its {kind} are {theirs!r:.200}, and the environment's are {own!r:.200}"
            raise UsageError(f"{source} does not fit {name}: {' '.join(text.split())}.")


def wrappers_to_pass(source: str, observations: spaces.Space, added: list[gym.Wrapper]) -> list[gym.Wrapper]:
    """`added` are the run's wrappers that the data set does not state, the innermost first.

    The data have yet to pass them, unless their observations show that they have.
    """
    if not added or (observations == added[-1].observation_space != added[0].env.observation_space):
        return []
    for wrapper in added:
        if (type(wrapper).reset, type(wrapper).step) not in _STEP_BY_STEP and not changes_nothing(wrapper):
            raise UsageError(
                f"{source} was made without the wrapper {type(wrapper).__name__}, which cannot be applied to "
                "it afterwards. Leave the wrapper out, or record the data with it."
            )
    return added


def passed_through(episode: Episode, wrappers: list[gym.Wrapper]) -> Episode:
    for wrapper in wrappers:
        if isinstance(wrapper, gym.ObservationWrapper):
            episode.observations = [deepcopy(wrapper.observation(each)) for each in episode.observations]
        elif isinstance(wrapper, gym.RewardWrapper):
            episode.rewards = [float(wrapper.reward(each)) for each in episode.rewards]
    return episode


def _same_shape(one: Any, other: Any) -> bool:
    if isinstance(one, spaces.Dict) and isinstance(other, spaces.Dict):
        return set(one) == set(other) and all(_same_shape(one[key], other[key]) for key in one)
    if isinstance(one, spaces.Tuple) and isinstance(other, spaces.Tuple):
        return len(one) == len(other) and all(map(_same_shape, one, other))
    if isinstance(one, spaces.Text):  # Minari stores MiniGrid's own space of missions as Text.
        return other.dtype is not None and other.dtype.kind == "U"
    if isinstance(one, spaces.Box) and isinstance(other, spaces.Box):
        return one.shape == other.shape
    return one == other


def _same_actions(one: Any, other: Any) -> bool:
    return _same_shape(one, other) and (
        not isinstance(one, spaces.Box)
        or (np.allclose(one.low, other.low) and np.allclose(one.high, other.high))
    )
