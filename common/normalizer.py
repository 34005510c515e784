"""Running standardisation."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .env import Images
from .masks import join_mask, plain_space, split_mask


class Normalizer:
    """Standardises by the mean and standard deviation of all samples that `update` has seen.

    Until the first update it changes nothing, so an agent switches it off by never updating it.
    """

    def __init__(self, shape: tuple[int, ...] | spaces.Box = (), clip: float = np.inf) -> None:
        """`shape` is that of a sample, or the observation space. Images then stay as they are."""
        self._space, self._clip = shape, clip
        shape = plain_space(shape).shape if isinstance(shape, spaces.Box) else shape
        self.load_state_dict({"count": 0, "mean": np.zeros(shape), "variance": np.ones(shape)})

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self._count == 0:
            return x
        x, mask = split_mask(self._space, x)
        x = np.minimum(np.maximum((x - self._shift) / self._scale, -self._clip), self._clip)
        return x if mask is None else join_mask(self._space, x, mask)

    def undo(self, x: np.ndarray) -> np.ndarray:
        return x if self._count == 0 else x * self._scale + self._shift

    def update(self, samples: np.ndarray) -> None:
        """Merges the moments of a batch, along its first axis, into the running ones (Chan et al. 1979)."""
        if isinstance(plain_space(self._space), Images):
            return
        samples, _ = split_mask(self._space, samples)
        count = self._count + len(samples)
        new, shift = len(samples) / count, samples.mean(0, dtype=float) - self._mean
        variance = (1 - new) * self._variance + new * samples.var(0, dtype=float) + new * (1 - new) * shift**2
        self.load_state_dict({"count": count, "mean": self._mean + new * shift, "variance": variance})

    def state_dict(self) -> dict[str, Any]:
        return {"count": self._count, "mean": self._mean, "variance": self._variance}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._count, self._mean, self._variance = state["count"], state["mean"], state["variance"]
        self._shift = np.asarray(self._mean, np.float32)
        self._scale = np.asarray(np.sqrt(self._variance + 1e-8), np.float32)
