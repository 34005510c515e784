"""Gives each tile of a tile coding the number of its weight."""

from functools import cache
from hashlib import blake2b

import numpy as np

MOST_TILES = 2039  # Weights for one tiling. Where it has more tiles, they are hashed onto this many.


def tile_count(dimensions: int, side: int) -> int:
    """How many weights a tiling with `side` tiles along each coordinate has."""
    return min(side**dimensions, MOST_TILES)


def tile_numbers(cells: np.ndarray, side: int, linear_hash: bool = False) -> np.ndarray:
    """`cells` has a tile's coordinates for each tiling. Each tiling has its own range of numbers.

    The hash differs from one tiling to the next, so tiles that collide in one are apart in the others.
    `linear_hash` is how the weights of older runs are numbered. With it, some points collide in all tilings.
    """
    tilings, dimensions = cells.shape
    count = tile_count(dimensions, side)
    if side**dimensions <= MOST_TILES or linear_hash:
        numbers = cells @ _place_values(dimensions, side)
    else:
        numbers = np.array([_hash(tiling, cell) for tiling, cell in enumerate(cells)])
    return numbers % count + np.arange(0, tilings * count, count)


@cache
def _place_values(dimensions: int, side: int) -> np.ndarray:
    return np.array([pow(side, place, tile_count(dimensions, side)) for place in range(dimensions)])


def _hash(tiling: int, cell: np.ndarray) -> int:
    """The same on every computer and in every version of Python, as stored weights need."""
    digest = blake2b(cell.astype("<i8").tobytes(), digest_size=4, salt=tiling.to_bytes(8, "little")).digest()
    return int.from_bytes(digest, "little")
