"""Scales states for a tile coding, and gives each tile the number of its weight."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from hashlib import blake2b
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box

from .masks import plain_space, split_mask

MOST_TILES = 2039  # Weights for one tiling. Where it has more tiles, they are hashed onto this many.
_MOST_BINS, _MOST_CHOSEN_TILES = 8, 5000  # For `with_bins`. Few of a large grid's tiles are ever visited.


class TileCoding(Protocol):
    """The fields of a config that describe a tile coding."""

    @property
    def tilings(self) -> int: ...
    @property
    def bins(self) -> int: ...
    @property
    def linear_hash(self) -> bool: ...


def unit_scaling(states: Box) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives a state's coordinates as shares of their ranges, from 0 to 1."""
    low, high = plain_space(states).low, plain_space(states).high
    span = np.where(high > low, high - low, 1)

    def scaled(state: np.ndarray) -> np.ndarray:
        observed, _ = split_mask(states, state)
        return ((observed - low) / span).clip(0, 1)

    return scaled


def with_bins(config: Any, states: Box) -> Any:
    """The config, with `bins` chosen if it is unset. Fine grids in many dimensions generalise too little."""
    dimensions = len(plain_space(states).low)
    fitting = [bins for bins in range(2, _MOST_BINS + 1) if (bins + 1) ** dimensions <= _MOST_CHOSEN_TILES]
    return config if config.bins else replace(config, bins=max(fitting, default=2))


def feature_count(states: Box, coding: TileCoding) -> int:
    """How many features all tilings have together. A shifted grid needs one more tile on each side."""
    return coding.tilings * tile_count(len(plain_space(states).low), coding.bins + 1)


def feature_numbers(tiles: np.ndarray, coding: TileCoding) -> np.ndarray:
    """Takes a tile's coordinates for each tiling, and gives each a number below `feature_count`."""
    return tile_numbers(tiles, coding.bins + 1, coding.linear_hash)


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
