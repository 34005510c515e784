"""How the replay buffer holds images: as bytes, and each frame once."""

import math
from typing import Any

import numpy as np

_RECENT = 4096  # A frame that equals one of this many latest ones is not stored again.
_BLOCK_BYTES = 2**26


def least_bytes(shape: tuple[int, int, int]) -> int:
    """What a transition needs where each step brings one new frame. Colour images may bring three."""
    return math.prod(shape[1:]) + 2 * 8 * shape[0]


class Frames:
    """The image of the state and of the next state of each transition.

    Each channel of an image is a frame, and a transition holds only the numbers of its frames. So a next
    state shares them with the state that follows, and a stack of frames with the stack before it.
    """

    def __init__(self, capacity: int, shape: tuple[int, int, int]) -> None:
        self._shape = shape
        self._block_size = max(1, min(_BLOCK_BYTES // math.prod(shape[1:]), max(capacity // 16, 256)))
        self._numbers = np.full((capacity, 2, shape[0]), np.iinfo(np.int64).max)
        self._blocks: dict[int, np.ndarray] = {}  # Frame n is in block n // block size.
        self._count = 0
        self._recent: dict[int, int] = {}  # The numbers of the latest frames, by their hashes.

    def put(self, place: int, image: np.ndarray, next_image: np.ndarray) -> None:
        for side, frames in enumerate((image, next_image)):
            for channel, frame in enumerate(frames):
                self._numbers[place, side, channel] = self._number_of(frame)

    def take(self, places: np.ndarray) -> np.ndarray:
        """Has the axes (state or next state, place, channel, height, width)."""
        blocks, rows = np.divmod(self._numbers[places].swapaxes(0, 1).ravel(), self._block_size)
        frames = np.empty((len(rows), *self._shape[1:]), np.uint8)
        for block in np.unique(blocks).tolist():
            (wanted,) = (blocks == block).nonzero()
            frames[wanted] = self._blocks[block].take(rows[wanted], axis=0)
        return frames.reshape(2, len(places), *self._shape)

    def _number_of(self, frame: np.ndarray) -> int:
        content = frame.tobytes()
        number = self._recent.get(hash(content))
        if number is None or self._frame(number).tobytes() != content:
            number = self._count
            if number % self._block_size == 0:
                self._start_block()
            self._frame(number)[:] = frame
            self._count += 1
            self._remember(number)
        return number

    def _frame(self, number: int) -> np.ndarray:
        return self._blocks[number // self._block_size][number % self._block_size]

    def _remember(self, number: int) -> None:
        if number >= _RECENT:
            self._recent.pop(hash(self._frame(number - _RECENT).tobytes()), None)
        self._recent[hash(self._frame(number).tobytes())] = number

    def _start_block(self) -> None:
        """Also lets go of the blocks that no transition needs any more."""
        oldest = min(self._numbers.min(), self._count - _RECENT) // self._block_size
        self._blocks = {index: block for index, block in self._blocks.items() if index >= oldest}
        self._blocks[self._count // self._block_size] = self._empty_block()

    def _empty_block(self) -> np.ndarray:
        return np.zeros((self._block_size, *self._shape[1:]), np.uint8)

    def state_dict(self, transitions: int) -> dict[str, Any]:
        size = self._block_size
        blocks = {index: block[: self._count - index * size] for index, block in self._blocks.items()}
        return {"numbers": self._numbers[:transitions], "blocks": blocks, "count": self._count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._numbers[: len(state["numbers"])] = state["numbers"]
        self._blocks, self._count, self._recent = dict(state["blocks"]), state["count"], {}
        if filled := self._count % self._block_size:
            last = self._count // self._block_size
            self._blocks[last] = self._empty_block()
            self._blocks[last][:filled] = state["blocks"][last]
        for number in range(max(0, self._count - _RECENT), self._count):
            self._recent[hash(self._frame(number).tobytes())] = number
