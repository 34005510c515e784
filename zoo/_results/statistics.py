"""The interquartile mean over seeds, and its bootstrap interval."""

import numpy as np

FEWEST_SEEDS = 5  # Below this, an interval would mislead.
ROUGH_BELOW = 10
_RESAMPLES = 5000


def iqm(values: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the first axis."""
    cut = len(values) // 4
    return np.sort(values, axis=0)[cut : len(values) - cut].mean(axis=0)


def interval(values: np.ndarray) -> np.ndarray:
    """The low and high ends of the 95% percentile bootstrap interval of `iqm`."""
    return np.percentile(_resampled(values, seed=0), [2.5, 97.5], axis=0)


def difference_interval(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same for iqm(first) − iqm(second), with each side resampled on its own."""
    return np.percentile(_resampled(first, seed=0) - _resampled(second, seed=1), [2.5, 97.5])


def _resampled(values: np.ndarray, seed: int) -> np.ndarray:
    """`iqm` of many resamples. Drawing ranks, not runs, makes a whole curve's band one matrix product."""
    count, cut = len(values), len(values) // 4
    ranks = np.sort(
        np.random.default_rng(seed).integers(count, size=(_RESAMPLES, count), dtype=np.int32), axis=1
    )
    weights = np.zeros((_RESAMPLES, count))
    np.add.at(weights, (np.arange(_RESAMPLES)[:, None], ranks[:, cut : count - cut]), 1)
    ordered = np.sort(values, axis=0)
    return ordered[0] + weights @ (ordered - ordered[0]) / (count - 2 * cut)  # Exact where all are equal.


def held(x: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """For each grid point, the index of the latest sample that is not after it."""
    return np.maximum(np.searchsorted(x, grid, side="right") - 1, 0)
