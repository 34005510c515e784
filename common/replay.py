"""The replay buffer."""

import os
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from ._frames import Frames, least_bytes
from .env import Images
from .errors import UsageError
from .masks import Mask


class _Columns(NamedTuple):
    state: Tensor
    action: Tensor
    reward: Tensor
    next_state: Tensor
    terminated: Tensor
    span: Tensor  # How many environment steps lie between `state` and `next_state`.


class Batch(_Columns):
    """Transitions, one a row. `reward`, `terminated`, `span` and a discrete `action` have shape (B,)."""

    # The legal actions in `next_state`. It is outside the tuple, so a batch always unpacks into six.
    next_mask: Tensor | None = None


class Replay:
    """The latest `capacity` transitions, in one array that is allocated once.

    `state_size` is the length of a state, or the observation space. Images are kept apart, each frame once.
    """

    def __init__(
        self, capacity: int, state_size: int | spaces.Box, action_space: spaces.Space, device: torch.device
    ) -> None:
        self._discrete = isinstance(action_space, spaces.Discrete)
        action_size = 1 if self._discrete else spaces.flatdim(action_space)
        self._images, shapes = None, []
        if isinstance(state_size, Images):
            self._images, shapes = state_size, [image.shape for image in state_size.images]
            state_size = state_size.vector_size
        size = self._state_size = int(
            state_size.shape[0] if isinstance(state_size, spaces.Box) else state_size
        )
        # A row: state, next state, action, then reward, terminated and span.
        self._rows = _allocate(capacity, 2 * size + action_size + 3, sum(map(least_bytes, shapes)))
        self._frames = [Frames(capacity, shape) for shape in shapes]
        self._illegal: np.ndarray | None = None  # In each next state. Made when the first mask comes.
        self._device = device
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._rows))

    def add(
        self,
        state: np.ndarray,
        action: Any,
        reward: float,
        next_state: np.ndarray,
        terminated: bool,
        span: int = 1,
        next_mask: Mask = None,
    ) -> int:
        """Gives the transition's place, for `take`. Once the buffer is full, that is the oldest one's."""
        place = self._added % len(self._rows)
        if self._images:
            (images, state), (next_images, next_state) = map(self._images.split, (state, next_state))
            for frames, *pair in zip(self._frames, images, next_images, strict=True):
                frames.put(place, *pair)
        row, size = self._rows[place], self._state_size
        row[:size] = state
        row[size : 2 * size] = next_state
        row[2 * size : -3] = action
        row[-3], row[-2], row[-1] = reward, terminated, span
        if self._illegal is None and next_mask is not None:
            self._illegal = np.zeros((len(self._rows), len(next_mask)), bool)
        if self._illegal is not None:
            self._illegal[place] = False if next_mask is None else np.logical_not(next_mask)
        self._added += 1
        return place

    def add_each(self, *columns: np.ndarray) -> None:
        """`add` for each of the parallel environments."""
        for transition in zip(*columns, strict=True):
            self.add(*transition)

    def sample(self, batch_size: int, rng: np.random.Generator) -> Batch:
        """Drawn uniformly, with replacement."""
        return self.take(rng.integers(len(self), size=batch_size))

    def take(self, places: np.ndarray) -> Batch:
        rows, size = self._rows.take(places, axis=0), self._state_size
        state, next_state = rows[:, :size], rows[:, size : 2 * size]
        if self._images:
            images, next_images = zip(*(frames.take(places) for frames in self._frames), strict=True)
            state, next_state = self._images.join(images, state), self._images.join(next_images, next_state)
        action = rows[:, 2 * size].astype(np.int64) if self._discrete else rows[:, 2 * size : -3]
        columns = state, action, rows[:, -3], next_state, rows[:, -2] > 0, rows[:, -1]
        tensors = [torch.from_numpy(np.ascontiguousarray(column)) for column in columns]
        batch = Batch(
            *(tensors if self._device.type == "cpu" else (tensor.to(self._device) for tensor in tensors))
        )
        if self._illegal is not None:
            batch.next_mask = torch.from_numpy(~self._illegal[places]).to(self._device)
        return batch

    def state_dict(self) -> dict[str, Any]:
        masks = {} if self._illegal is None else {"illegal": self._illegal[: len(self)]}
        frames = {"frames": [each.state_dict(len(self)) for each in self._frames]} if self._frames else {}
        return {"rows": self._rows[: len(self)], "added": self._added} | masks | frames

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._rows[: len(state["rows"])] = state["rows"]
        self._added, self._illegal = state["added"], None
        for frames, stored in zip(self._frames, state.get("frames", ()), strict=True):
            frames.load_state_dict(stored)
        if "illegal" in state:
            self._illegal = np.zeros((len(self._rows), state["illegal"].shape[1]), bool)
            self._illegal[: len(self)] = state["illegal"]

    def _preallocated(self) -> dict[str, np.ndarray]:
        """A resume reads the stored rows straight into these, and needs no memory for a second copy."""
        return {"rows": self._rows}


def _allocate(capacity: int, width: int, image_bytes: int) -> np.ndarray:
    """The system hands out the memory only as it is filled, so a size that cannot fit is refused here."""
    needed = capacity * (4 * width + image_bytes)
    try:
        if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
            raise MemoryError
        return np.zeros((capacity, width), np.float32)
    except (MemoryError, ValueError):
        raise UsageError(
            f"A replay buffer of {capacity:,} transitions needs {needed / 1e9:,.1f} GB, which is more than "
            "this computer's memory. Lower --buffer-size."
        ) from None
