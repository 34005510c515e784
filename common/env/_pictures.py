"""Says which spaces hold pictures, and turns pictures of floats into bytes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from ..errors import UsageError
from ._observations import Encoder, Report, box_reader, parts_of

_SHORTEST_SIDE = 5  # A smaller array is taken for a list of numbers.
_SHORTEST_GREY_SIDE = 16  # For floats with two axes, which are more often a table or a stack of vectors.
_FEWEST_LEVELS = 8  # Of 255, between the darkest and the brightest pixel of a picture of floats.


def channels_first(space: Any) -> tuple[int, ...] | None:
    """The order of a picture's axes that puts height and width last. None if the shape is no picture's."""
    if not isinstance(space, spaces.Box | spaces.MultiBinary) or not 2 <= len(space.shape) <= 4:
        return None
    order = list(range(len(space.shape)))
    if len(order) > 2:  # A fourth axis comes first, and holds stacked frames.
        first, middle, last = space.shape[-3:]
        if first == middle or (middle != last and last < first):  # Images are often square.
            order.insert(-2, order.pop())
    return tuple(order) if min(space.shape[axis] for axis in order[-2:]) >= _SHORTEST_SIDE else None


def has_float_picture(space: Any) -> bool:
    """A picture of floats has the same finite bounds for every pixel."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return any(map(has_float_picture, parts_of(space)[0]))
    if not (isinstance(space, spaces.Box) and space.low.dtype.kind == "f" and channels_first(space)):
        return False
    low, high = float(space.low.flat[0]), float(space.high.flat[0])
    alike = (space.low == low).all() and (space.high == high).all() and -1e30 < low < high < 1e30
    return bool(alike) and (len(space.shape) > 2 or min(space.shape) >= _SHORTEST_GREY_SIDE)


def with_floats(encoder_for: Callable[..., Encoder]) -> Callable[[spaces.Space, Report], Encoder]:
    """Lets an encoder of one array take pictures of floats, and notice floats in a space of bytes."""

    def encoder(space: Any, report: Report) -> Encoder:
        if has_float_picture(space):
            return _from_floats(space, encoder_for(spaces.Box(0, 255, space.shape, np.uint8), report), report)
        plain = encoder_for(space, report)
        if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and (space.high == 255).all()):
            return plain
        check = _range_check(space)

        def encode(observation: Any) -> Any:
            if isinstance(observation, np.ndarray) and observation.dtype.kind == "f" and observation.size:
                check(observation)
            return plain.encode(observation)

        return replace(plain, encode=encode)

    return encoder


def _from_floats(space: spaces.Box, of_bytes: Encoder, report: Report) -> Encoder:
    low = float(space.low.flat[0])
    level = (float(space.high.flat[0]) - low) / 255
    read, check = box_reader(space, report), _range_check(space)

    def encode(observation: Any) -> Any:
        check(picture := read(observation))
        return of_bytes.encode(
            ((picture - low) / level).round().clip(0, 255).astype(np.uint8).reshape(space.shape)
        )

    return Encoder(of_bytes.space, encode, unpack=lambda state: low + level * of_bytes.flatten(state))


def _range_check(space: spaces.Box) -> Callable[[np.ndarray], None]:
    """The first picture that is not blank shows whether its values have the scale that the space states."""
    low, settled = float(space.low.min()), False
    level = (float(space.high.max()) - low) / 255

    def check(picture: np.ndarray) -> None:
        nonlocal settled
        if settled or not (spread := float(np.ptp(picture))) > 0:
            return
        if spread < _FEWEST_LEVELS * level and picture.max() < low + 4 * _FEWEST_LEVELS * level:
            raise UsageError(
                f"The environment gave floats from {picture.min():.3g} to {picture.max():.3g}, where its "
                f"space is {space}, so the agent would see next to nothing. If a wrapper scales the "
                "observations, leave it out, or give it an observation_space with their true bounds and "
                "type. If they are no picture, add --no-float-images."
            )
        settled = True

    return check
