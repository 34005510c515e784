"""Tests whether the observation holds the whole state. If it does, the one before adds nothing to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_FEWEST_STEPS = 200
_MOST_INPUTS = 48  # With more, a thousand steps are too few to tell.
_FEW_INPUTS = 16  # Up to this many, their products are features too.
_FEATURES = 64
_RIDGE = 1e-3
_LEFT = 1 / 3  # The earlier step counts only where it leaves at most this share of the error.


def history_gain(states: np.ndarray, actions: Sequence[Any], ended: np.ndarray) -> float | None:
    """Takes consecutive steps. Gives how much of a coordinate's change only the step before explains.

    That is a share of the change's variance, for the coordinate where it is highest. Two regressions predict
    the change: one from the state and the action, and one also from the state and the action before. Each
    is fitted to one half of the steps and tested on the other. None if the steps are too few.
    """
    played = np.array([np.ravel(action) for action in actions])
    if played.dtype.kind != "f":
        played = played == np.unique(played)
    (rows,) = np.nonzero(~ended[:-2] & ~ended[1:-1])
    rows += 1
    if len(rows) < _FEWEST_STEPS or not 0 < states.shape[1] <= _MOST_INPUTS - played.shape[1]:
        return None
    change, earlier_change = (_standardized(states[at + 1] - states[at]) for at in (rows, rows - 1))
    now = _standardized(np.hstack([states[rows], played[rows]]))
    # Random features stand in for dynamics that are not linear.
    directions = np.random.default_rng(0).normal(0, now.shape[1] ** -0.5, (now.shape[1] + 1, _FEATURES))
    present = np.hstack([now, np.tanh(now @ directions[1:] + directions[0]), np.ones((len(rows), 1))])
    if now.shape[1] <= _FEW_INPUTS:
        present = np.hstack([present, now[:, np.triu_indices(now.shape[1])].prod(1)])
    past = np.hstack([earlier_change, _standardized(played[rows - 1])])
    without, both = (_errors(inputs, change) for inputs in (present, np.hstack([present, past])))
    without = np.minimum(without, 1)  # The mean alone does as well as that.
    return float(np.where(both <= _LEFT * without, without - both, 0).max())


def _standardized(columns: np.ndarray) -> np.ndarray:
    std = columns.std(0, dtype=float)
    return (columns - columns.mean(0, dtype=float)) / np.where(std > 0, std, 1)


def _errors(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The mean squared error of ridge regression for each column, on steps that it was not fitted to."""
    halves, errors = np.arange(len(inputs)) // 10 % 2 == 0, np.zeros_like(targets)
    for fitted in (halves, ~halves):
        x = inputs[fitted]
        weights = np.linalg.solve(x.T @ x + _RIDGE * len(x) * np.eye(x.shape[1]), x.T @ targets[fitted])
        errors[~fitted] = targets[~fitted] - inputs[~fitted] @ weights
    return np.square(errors).mean(0)
