"""Large arrays that stay in their file until they are needed, so that a resume never holds one twice."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open

BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class StoredArray:
    """A tensor of a safetensors file, which is read block by block."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        count = max(1, BLOCK_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize))
        for start in range(0, self.shape[0], count):
            rows = slice(start, min(start + count, self.shape[0]))
            # Opened for each block: what has been read of an open file counts as this process's memory.
            with safe_open(self.path, "np") as file:
                block = file.get_slice(self.name)[rows]
            yield rows, block

    def read_into(self, array: np.ndarray) -> np.ndarray:
        for rows, block in self.blocks():
            array[rows] = block
        return array

    def copy(self) -> np.ndarray:
        return self.read_into(np.empty(self.shape, self.dtype))


def open_arrays(path: Path) -> dict[str, np.ndarray | StoredArray]:
    """The file's tensors by name. Those with more numbers than a block of float32 holds are left in it."""
    arrays: dict[str, np.ndarray | StoredArray] = {}
    with safe_open(path, "np") as file:
        for name in file.keys():  # noqa: SIM118  (it is no dict)
            tensor = file.get_slice(name)
            if math.prod(shape := tuple(tensor.get_shape())) * 4 > BLOCK_BYTES:
                arrays[name] = StoredArray(path, name, shape, tensor[:1].dtype)
            else:
                arrays[name] = file.get_tensor(name)
    return arrays
