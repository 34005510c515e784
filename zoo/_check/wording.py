"""How a mark's reason shows a call, a value and an error."""

from typing import Any

import numpy as np

from common.errors import RunError, UsageError

from .tracing import numbers

NO_MEMORY = "It ran out of memory."
_MOST_SHOWN, _FEW = 24, 6  # Numbers of one array.


def call_text(name: str, inputs: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={shown(value)}' for key, value in inputs.items() if key != 'self')})"


def shown(value: Any) -> str:
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        if value.size > _MOST_SHOWN:
            return f"{shown(value.ravel()[:6])[:-1]}, …] of shape {value.shape}"
        value = value.tolist()
    if isinstance(value, list | tuple) and len(numbers(value)) <= _MOST_SHOWN:
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"{value!r:.60}" if isinstance(value, int | str | None) else "…"


def unlike(own: np.ndarray, theirs: np.ndarray, rounding: float) -> str:
    """How a result differs from the original's, if it does: in shape, or at its first wrong entry."""
    if own.size != theirs.size:
        return f"{_shape_text(own)}, and the original gives {_shape_text(theirs)}"
    wrong = np.flatnonzero(~np.isclose(own.ravel(), theirs.ravel(), rounding, rounding, True))
    if not len(wrong):
        return ""
    found, expected = own.flat[wrong[0]], theirs.flat[wrong[0]]
    digits = next((count for count in range(4, 9) if f"{found:.{count}g}" != f"{expected:.{count}g}"), 9)
    if own.size == 1:
        return f"{found:.{digits}g}, and the original gives {expected:.{digits}g}"
    if own.size <= _FEW and own.shape == theirs.shape:
        return f"{shown(own)}, and the original gives {shown(theirs)}"
    index = ", ".join(map(str, np.unravel_index(wrong[0], theirs.shape)))
    shapes = "" if own.shape == theirs.shape else f", where the original's is {theirs.shape}"
    return (
        f"{found:.{digits}g} at [{index}], and the original gives {expected:.{digits}g}. "
        f"{len(wrong):,} of its {own.size:,} entries differ, and its shape is {own.shape}{shapes}"
    )


def _shape_text(array: np.ndarray) -> str:
    return (
        "one number" if array.size == 1 else f"an array of shape {array.shape}" if array.size else "no number"
    )


def lacks_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or "allocate memory" in str(error)  # The second is torch's.


def error_text(error: BaseException) -> str:
    if lacks_memory(error):
        return NO_MEMORY
    own = isinstance(error, RunError | UsageError)
    return f"{str(error) if own else f'{type(error).__name__}: {error}':.300}".removesuffix(
        " Try a lower --lr."
    )
