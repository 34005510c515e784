"""Follows the code of one folder while it runs: which lines ran, and what each function returned."""

import os
import sys
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import CO_NEWLOCALS
from numbers import Real
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from common.runner import BUNDLED, Algorithm

_MOST_LINES = 200_000  # Between two steps of the environment. The bundled algorithms need a few hundred.


class EndlessLoop(Exception):
    pass


class Result(NamedTuple):
    file: str
    function: str
    numbers: np.ndarray
    shape: tuple[int, ...] = (-1,)

    @property
    def array(self) -> np.ndarray:
        return self.numbers.reshape(self.shape)


@dataclass
class Trace:
    lines: set[tuple[str, int]] = field(default_factory=set)
    results: list[Result] = field(default_factory=list)  # In the order in which the functions returned.
    since_step: int = 0  # Lines that ran since the environment last stepped. The caller resets it.
    focus: str = ""  # A function whose inputs are kept too: those of each result, and of its latest call.
    inputs: list[dict[str, Any]] = field(default_factory=list)
    latest: tuple[dict[str, Any] | None, Any] = (None, None)  # With what that call returned.
    # For each function outside of a class, the arguments of one call from the later half of the run.
    arguments: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The bundled functions that ran, and the folder's functions that were running then.
    borrowed: dict[str, set[str]] = field(default_factory=dict)

    @contextmanager
    def following(self, algorithm: Algorithm) -> Iterator[None]:
        files = {str(algorithm.folder / name): name for name in algorithm.sources}
        depths: Counter[CodeType] = Counter()
        calls: Counter[CodeType] = Counter()
        bundled = f"{BUNDLED}{os.sep}"
        entered: list[dict[str, Any]] = []

        def inside(frame: FrameType, event: str, value: Any) -> Any:
            code = frame.f_code
            if event == "return":
                depths[code] -= 1
                if depths[code]:  # A function that calls itself is judged by its outermost call.
                    return inside
            if event == "return" and code.co_qualname == self.focus:
                self.latest = entered.pop(), value
                self.inputs += [self.latest[0] or {}] * (value is not None)
            if event == "line":
                self.lines.add((files[code.co_filename], frame.f_lineno))
                self.since_step += 1
                if self.since_step > _MOST_LINES:
                    raise EndlessLoop(f"{_MOST_LINES:,} lines ran without a step of the environment")
            elif event == "return" and value is not None and not code.co_name.startswith("<"):
                self.results.append(
                    Result(
                        files[code.co_filename],
                        code.co_qualname,
                        (array := shaped(value)).ravel(),
                        array.shape,
                    )
                )
            return inside

        def enter(frame: FrameType, *_: Any) -> Any:
            code = frame.f_code
            if code.co_filename not in files:
                if code.co_filename.startswith(bundled) and code.co_flags & CO_NEWLOCALS:
                    name = f"{Path(code.co_filename).parent.name}'s {code.co_qualname}"
                    self.borrowed.setdefault(name, set()).update(each.co_qualname for each in +depths)
                return None
            depths[code] += 1
            calls[code] += 1
            if code.co_qualname == self.focus and depths[code] == 1:
                entered.append(copied(dict(frame.f_locals)))
            if code.co_qualname.isidentifier() and calls[code].bit_count() == 1:  # Calls 1, 2, 4, 8, …
                names = [name for name in code.co_varnames[: code.co_argcount] if name in frame.f_locals]
                self.arguments[code.co_qualname] = {name: copied(frame.f_locals[name]) for name in names}
            return inside

        _clear_caches(files)
        before = sys.gettrace()
        sys.settrace(enter)
        try:
            yield
        finally:
            sys.settrace(before)


def _clear_caches(files: Container[str]) -> None:
    """A function under `functools.cache` that an earlier run has called would not run in this one."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if names.get("__file__") in files:
            for value in names.values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


def copied(value: Any) -> Any:
    """A function may change its arguments."""
    if hasattr(value, "detach"):
        return value.detach().clone()
    if isinstance(value, dict):
        return {key: copied(each) for key, each in value.items()}
    return value.copy() if isinstance(value, np.ndarray | list) else value


def numbers(value: Any) -> np.ndarray:
    """A copy of all the numbers in a value, however they are nested."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return np.concatenate([np.zeros(0), *map(numbers, value)])
    if hasattr(value, "detach"):
        value = value.detach().cpu().double().numpy()
    if isinstance(value, Real | np.bool_) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
        return np.array(value, dtype=float).ravel()
    return np.zeros(0)


def shaped(value: Any) -> np.ndarray:
    """Its numbers, in its own shape if it has one."""
    flat, shape = numbers(value), tuple(getattr(value, "shape", ())) or (-1,)
    return flat.reshape(shape) if len(flat) > 1 else flat
