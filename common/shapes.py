"""Guards an equation against silent broadcasting."""

from typing import Any


class _ShapeError(ValueError):
    pass


def same_shape(*arrays: Any) -> None:
    """(B,) minus (B, 1) is (B, B) to numpy and torch. Such a loss falls, but its gradient is wrong."""
    shape = arrays[0].shape
    for array in arrays:
        if array.shape != shape:
            raise _ShapeError(
                f"These must have one shape, but have {[tuple(each.shape) for each in arrays]}."
            )
