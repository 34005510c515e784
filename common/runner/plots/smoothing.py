"""The smoothing of reward curves."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike


def moving_average(rewards: ArrayLike) -> np.ndarray:
    """ma[0] = r[0] and ma[i] = 0.9·ma[i-1] + 0.1·r[i]. As long as `rewards`, and it never looks ahead."""
    values = np.asarray(rewards, dtype=float).ravel().tolist()
    return np.fromiter(accumulate(values, lambda average, reward: 0.9 * average + 0.1 * reward), float)
