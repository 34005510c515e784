"""Gives a constructor the kind of sequence that it declares. A flag, TOML and JSON can only write lists."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def as_declared(creator: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    try:
        parameters = inspect.signature(creator).parameters
    except (TypeError, ValueError):  # Compiled code may have no signature.
        return dict(arguments)
    return {
        name: _converted(value, parameters[name]) if name in parameters else value
        for name, value in arguments.items()
    }


def _converted(value: Any, parameter: inspect.Parameter) -> Any:
    declared = f"{parameter.annotation} {type(parameter.default).__name__}".lower()
    if not isinstance(value, list) or re.search(r"\b(list|sequence|iterable)\b", declared):
        return value
    if "tuple" in declared:
        return tuple(value)
    return np.array(value) if "ndarray" in declared else value
