"""The smoothing of reward curves. None of it looks ahead."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_LEAST_WINDOW, _LEAST_WINDOW_OF_MANY = 5, 50


def moving_average(rewards: ArrayLike) -> np.ndarray:
    """ma[0] = r[0] and ma[i] = 0.9·ma[i-1] + 0.1·r[i]. It is as long as `rewards`."""
    values = np.asarray(rewards, dtype=float).ravel().tolist()
    return np.fromiter(accumulate(values, lambda average, reward: 0.9 * average + 0.1 * reward), float)


def smooth(
    rewards: np.ndarray, position: np.ndarray, window: int | None = None, least: int = _LEAST_WINDOW
) -> np.ndarray:
    """The mean of the last `window` episodes; by default, of those in the last tenth of the run so far."""
    after = np.arange(1, len(rewards) + 1)
    first = after - (window or least)
    if window is None:
        first = np.minimum(first, np.searchsorted(position, 0.9 * position, side="right"))
    first = np.maximum(first, 0)
    sums = np.concatenate([[0], np.cumsum(rewards)])
    return (sums[after] - sums[first]) / (after - first)


def learning_curve(
    rewards: np.ndarray, position: np.ndarray, n_envs: int = 1, window: int | None = None
) -> tuple[np.ndarray, ...]:
    """The episodes at which the smoothed curve has a point, and its value at each.

    A mean of the first few episodes would be a spike, so the curve begins once its window is full. Parallel
    episodes that end in the same step would be a stair, so they make one point.
    """
    least = int(np.clip(len(rewards) // 50, _LEAST_WINDOW, _LEAST_WINDOW_OF_MANY))
    points = np.flatnonzero(np.diff(np.ceil(position / n_envs), append=np.inf))
    if window:  # It takes in all the episodes that end together.
        sums, ends = np.cumsum([0, *rewards]), points + 1
        starts = np.minimum(np.maximum(ends - window, 0), [0, *ends[:-1]])
        return points, (sums[ends] - sums[starts]) / (ends - starts)
    points = points[points >= min(least, len(rewards) // 10) - 1]
    return points, smooth(rewards, position, least=least)[points]


def curve_over_steps(episodes: dict[str, np.ndarray], record: dict[str, Any]) -> tuple[np.ndarray, ...]:
    """The steps and the values of a run's `learning_curve`."""
    points, values = learning_curve(episodes["reward"], episodes["step"], parallel_envs(record))
    return episodes["step"][points], values


def parallel_envs(record: dict[str, Any]) -> int:
    count = record.get("n_envs")
    return count if type(count) is int and count > 0 else 1
