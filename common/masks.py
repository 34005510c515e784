"""Illegal actions. A mask has one boolean for each action, true where it is legal. None allows them all."""

from typing import Any, TypeAlias

import numpy as np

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
