"""Illegal actions. A mask has one boolean for each action, true where it is legal. None allows them all."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

Mask: TypeAlias = np.ndarray | None


def masked(values: Any, mask: Any) -> Any:
    """The values or logits with −∞ for each illegal action, so that no max or softmax chooses it.

    A tensor gets −10³⁰ instead. With −∞, an entropy's 0·log 0 and its gradient would be NaN.
    """
    if mask is None:
        return values
    if isinstance(values, np.ndarray):
        return np.where(mask, values, -np.inf)
    import torch  # Only here, since the tabular algorithms run without it.

    return values.masked_fill(~torch.as_tensor(mask, dtype=torch.bool, device=values.device), -1e30)


def random_action(n_actions: int, mask: Mask, rng: np.random.Generator) -> int:
    """Each legal action has the same probability."""
    if mask is None:
        return int(rng.integers(n_actions))
    legal = np.flatnonzero(mask)
    return int(legal[rng.integers(len(legal))])


# An agent whose `act` has no `mask` argument gets the mask inside each state. The kit's tables, networks and
# replay buffer find it there, so the algorithm need not know of it. The spaces below mark such states.

LEGAL = "legal actions"  # In a dict of arrays, the part that holds the mask.


class MaskedState(int):
    """A state number that carries its mask."""

    mask: np.ndarray


class MaskedIndex(spaces.Discrete):
    """The space of state numbers that may be `MaskedState`."""


class MaskedArray(spaces.Box):
    """A state is the mask as ones and zeros, and then a state of the space `plain`, flattened.

    The mask comes first, so that more inputs, such as a goal, can be appended to a state.
    """

    def __init__(self, plain: spaces.Box, n_actions: int) -> None:
        self.plain, self.n_actions = plain, n_actions
        low, high = (
            np.concatenate([np.full(n_actions, bound, plain.dtype), side.ravel()])
            for bound, side in ((0, plain.low), (1, plain.high))
        )
        super().__init__(low, high, dtype=plain.low.dtype.type)


def masked_space(space: Any, n_actions: int) -> Any:
    """The space of those states with their masks inside."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([*space.items(), (LEGAL, MaskedArray(spaces.Box(0, 1, (0,)), n_actions))])
    return MaskedIndex(space.n) if isinstance(space, spaces.Discrete) else MaskedArray(space, n_actions)


def plain_space(space: Any) -> Any:
    return space.plain if isinstance(space, MaskedArray) else space


def join_mask(space: Any, states: Any, mask: Mask) -> Any:
    """Puts the mask into a state, or one into each of an array of states, if the space has room for it."""
    if isinstance(space, MaskedArray):
        batch = states.shape[: states.ndim - len(space.plain.shape)]
        legal = np.ones((*batch, space.n_actions), bool) if mask is None else mask
        return np.concatenate([legal, states.reshape(*batch, math.prod(space.plain.shape))], -1)
    if isinstance(space, spaces.Dict) and LEGAL in space.spaces:
        return states | {LEGAL: join_mask(space[LEGAL], np.zeros(0, np.float32), mask)}
    if isinstance(space, MaskedIndex) and mask is not None:
        states = MaskedState(states)
        states.mask = mask
    return states


def split_mask(space: Any, states: Any) -> tuple[Any, Any]:
    """Undoes `join_mask`, for arrays and tensors. States without a mask come back as they are, with None."""
    if isinstance(states, MaskedState):
        return int(states), states.mask
    if isinstance(states, Mapping) and LEGAL in states:
        return {name: part for name, part in states.items() if name != LEGAL}, states[LEGAL] > 0
    if not isinstance(space, MaskedArray) or states.shape[-1] != space.shape[0]:
        return states, None
    plain = states[..., space.n_actions :].reshape(*states.shape[:-1], *space.plain.shape)
    return plain.copy() if isinstance(plain, np.ndarray) else plain.clone(), states[
        ..., : space.n_actions
    ] > 0
