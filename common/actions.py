"""Working with one value for each action. An action that is illegal in a state has the value −∞ there."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from .masks import masked, split_mask


def any_action(values: np.ndarray, rng: np.random.Generator) -> int:
    """A uniformly random action. Where all are legal, this is `rng.integers(len(values))`."""
    (legal,) = (values != -np.inf).nonzero()
    return int(legal[rng.integers(len(legal))])


def any_actions(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`any_action` for each row of values."""
    return masked(rng.random(values.shape), values != -np.inf).argmax(-1)


def mean_value(values: np.ndarray) -> float:
    """The expected value of `any_action`. Where all actions are legal, this is `values.mean()`."""
    return float(values[values != -np.inf].mean())


def action_head(states: spaces.Space) -> Callable[[Any, Any], Any]:
    """The last step of computing action values by hand: `head(values, state)` gives illegal actions −∞.

    `q_table`, `make_policy` and an `MLP` whose outputs are the action space do that themselves.
    """

    def head(values: Any, state: Any) -> Any:
        _, mask = split_mask(states, state)
        if mask is None or isinstance(values, np.ndarray):
            return masked(values, mask)
        return values.masked_fill(~mask, -np.inf)

    return head
