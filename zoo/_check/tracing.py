"""Follows the code of one folder while it runs: which lines ran, and what each function returned."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Real
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from common._loading.algorithm import Algorithm

_MOST_LINES = 200_000  # Between two steps of the environment. The bundled algorithms need a few hundred.


class EndlessLoop(Exception):
    pass


class Result(NamedTuple):
    file: str
    function: str
    numbers: np.ndarray


@dataclass
class Trace:
    lines: set[tuple[str, int]] = field(default_factory=set)
    results: list[Result] = field(default_factory=list)  # In the order in which the functions returned.
    since_step: int = 0  # Lines that ran since the environment last stepped. The caller resets it.
    focus: str = ""  # A function whose inputs are kept too: those of each result, and of its latest call.
    inputs: list[dict[str, Any]] = field(default_factory=list)
    latest: tuple[dict[str, Any] | None, Any] = (None, None)  # With what that call returned.

    @contextmanager
    def following(self, algorithm: Algorithm) -> Iterator[None]:
        files = {str(algorithm.folder / name): name for name in algorithm.sources}
        depths: Counter[CodeType] = Counter()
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
                self.results.append(Result(files[code.co_filename], code.co_qualname, numbers(value)))
            return inside

        def enter(frame: FrameType, *_: Any) -> Any:
            if frame.f_code.co_filename not in files:
                return None
            depths[frame.f_code] += 1
            if frame.f_code.co_qualname == self.focus and depths[frame.f_code] == 1:
                entered.append({name: _kept(each) for name, each in frame.f_locals.items()})
            return inside

        before = sys.gettrace()
        sys.settrace(enter)
        try:
            yield
        finally:
            sys.settrace(before)


def _kept(value: Any) -> Any:
    """The function may change its arguments."""
    if hasattr(value, "detach"):
        return value.detach().clone()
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
