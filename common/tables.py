"""Tables of action values."""

from typing import Any

import numpy as np

from .env import Env
from .masks import MaskedIndex, MaskedState, masked


def q_table(env: Env, initial_value: float = 0.0, count: int | None = None) -> np.ndarray:
    """An array with a row for each state and a column for each action, or a stack of `count` such tables.

    In `table[state]`, an action that is illegal in that state has the value −∞.
    """
    shape = (env.observation_space.n, env.action_space.n)
    table = np.full(shape if count is None else (count, *shape), float(initial_value))
    return table.view(_MaskedTable) if isinstance(env.observation_space, MaskedIndex) else table


def all_actions(values: np.ndarray) -> list[int]:
    """The actions of a row Q(s, ·). Where all are legal, these are `range(len(values))`."""
    return np.flatnonzero(values != -np.inf).tolist()


class _MaskedTable(np.ndarray):
    """The −∞ is never stored: an action may be legal on another visit to the same state."""

    def __getitem__(self, index: Any) -> Any:
        found, mask = super().__getitem__(index), _mask_in(index)
        return found if mask is None else masked(np.asarray(found), mask)

    def __setitem__(self, index: Any, values: Any) -> None:
        stored = np.asarray(self)  # On a subclass, numpy would write into the copy that `__getitem__` gives.
        if (mask := _mask_in(index)) is not None:
            values = np.where(mask, values, stored[index])
        stored[index] = values


def _mask_in(index: Any) -> np.ndarray | None:
    """The mask of the state, where the index stands for a whole row."""
    if type(index) is tuple:
        all_columns = len(index) > 1 and type(index[-1]) is slice and index[-1] == slice(None)
        index = index[-2] if all_columns else index[-1]
    return index.mask if type(index) is MaskedState else None
