"""Episodes in the environment's own spaces, and their translation into those of an agent."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces

from ..data import Data
from ..env import Env
from ..env._actions import BadAction
from ..env._observations import BadObservation
from ..errors import UsageError


@dataclass
class Episode:
    observations: list[Any]  # One more than there are steps.
    actions: list[Any] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)  # The expert's actions before noise. Empty without noise.
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False
    seed: int | None = None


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
    return Data(states[:-1], actions, labels, rewards, states[1:], terminated, steps_left)


def check_spaces(source: str, observations: spaces.Space, actions: spaces.Space, env: Env) -> None:
    """Observations may have other bounds. Actions may not, since an action would then mean something else."""
    for name, theirs, own, fits in (
        ("observations", observations, env.raw.observation_space, _same_shape),
        ("actions", actions, env.raw.action_space, _same_actions),
    ):
        if not fits(theirs, own):
            text = f"its {name} are {theirs!r:.200}, and the environment's are {own!r:.200}"
            raise UsageError(f"{source} does not fit {env.config.env}: {' '.join(text.split())}.")


def _same_shape(one: Any, other: Any) -> bool:
    if isinstance(one, spaces.Dict) and isinstance(other, spaces.Dict):
        return set(one) == set(other) and all(_same_shape(one[key], other[key]) for key in one)
    if isinstance(one, spaces.Tuple) and isinstance(other, spaces.Tuple):
        return len(one) == len(other) and all(map(_same_shape, one, other))
    if isinstance(one, spaces.Box) and isinstance(other, spaces.Box):
        return one.shape == other.shape
    return one == other


def _same_actions(one: Any, other: Any) -> bool:
    return _same_shape(one, other) and (
        not isinstance(one, spaces.Box)
        or (np.allclose(one.low, other.low) and np.allclose(one.high, other.high))
    )
