"""How a mark's reason shows a call, a value and an error."""

from typing import Any

import numpy as np

from common.errors import RunError, UsageError

from .tracing import numbers

NO_MEMORY = "It ran out of memory."
_MOST_SHOWN = 24  # Numbers of one array.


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


def lacks_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or "allocate memory" in str(error)  # The second is torch's.


def error_text(error: BaseException) -> str:
    if lacks_memory(error):
        return NO_MEMORY
    own = isinstance(error, RunError | UsageError)
    return f"{str(error) if own else f'{type(error).__name__}: {error}':.300}".removesuffix(
        " Try a lower --lr."
    )
