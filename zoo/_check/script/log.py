"""Keeps the numbers that a script's expressions give while it runs."""

import ast
import sys
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter, getitem
from typing import Any, NamedTuple

import numpy as np

from .findings import Place

_LARGEST, _KEPT_OF_LARGER = 8192, 256
_SCALARS = (bool, int, float, np.number, np.bool_)


@dataclass(eq=False)
class Site:
    """An expression of the script."""

    node: Any
    place: Place
    operands: list["Site"] = field(default_factory=list)
    role: str = ""  # "result" of the environment's step or reset, or a "reward" of the script's own.
    latest: "Value | None" = None
    used: float = 0  # Of its allowance.
    runs: int = 0
    last: int = 0  # The time of the latest.

    @property
    def operator(self) -> type | None:
        return type(self.node.op) if isinstance(self.node, ast.BinOp | ast.AugAssign) else None

    @property
    def called(self) -> str:
        return ast.unparse(self.node.func).rpartition(".")[2] if isinstance(self.node, ast.Call) else ""


@dataclass(eq=False, slots=True)
class Value:
    site: Site
    numbers: np.ndarray  # Flat.
    shape: tuple[int, ...]
    operands: list["Value"]
    time: int
    gradients: dict[int, np.ndarray] | None = None  # By the time of each backward pass that reached it.


class Write(NamedTuple):
    """A change of one number in an array, a dict or a list."""

    site: Site
    table: int
    keys: tuple
    old: float
    new: float
    time: int


class Log:
    def __init__(self, allowance: int, keeps_writes: bool) -> None:
        """A site is logged `allowance` times between two calls of `renew`."""
        self.tree: ast.AST = ast.Pass()  # The script, as it was written.
        self.sites: list[Site] = []
        self.values: list[Value] = []
        self.writes: list[Write] = []
        self.time, self.backward, self.on = 0, 0, True
        self.on_role: Callable[[str, Any], None] = lambda *_: None
        self._allowance, self._keeps_writes = allowance, keeps_writes

    def tick(self) -> int:
        self.time += 1
        return self.time

    def renew(self) -> None:
        for site in self.sites:
            site.used = 0

    def between(self, start: int, end: int) -> list[Value]:
        first, last = (bisect_left(self.values, time, key=attrgetter("time")) for time in (start, end))
        return self.values[first:last]

    def note(self, number: int, result: Any) -> Any:
        site = self.sites[number]
        site.runs, before, site.latest = site.runs + 1, site.latest, None
        site.last = self.time
        if site.role:
            self.on_role(site.role, result)
        if not self.on or site.used > self._allowance or (array := _array(result)) is None:
            return result
        since = before.time if before else -1
        operands = [each.latest for each in site.operands if each.latest and each.latest.time > since]
        kept = array.flat[: _LARGEST if array.size <= _LARGEST else _KEPT_OF_LARGER]
        site.latest = Value(site, kept.astype(float), array.shape, operands, self.tick())
        self.values.append(site.latest)
        learns = getattr(result, "grad_fn", None) is not None
        if learns and array.size <= _LARGEST:
            site.latest.gradients = self.gradients_of(result)
        site.used += 0.1 if learns else 1
        return result

    def gradients_of(self, tensor: Any) -> dict[int, np.ndarray]:
        """It fills as backward passes reach the tensor."""
        found: dict[int, np.ndarray] = {}

        def keep(gradient: Any) -> None:
            if gradient is not None:
                found[self.backward] = gradient.detach().numpy().astype(float)

        if tensor.requires_grad:
            tensor.register_hook(keep)
        return found

    def write(self, number: int, value: Any, table: Any, keys: tuple, change: Callable | None) -> None:
        """Does `table[keys[0]][keys[1]]… = value`, or with `change` the likes of `+=`."""
        part, key = reduce(getitem, keys[:-1], table), keys[-1]
        if change:
            old = part[key]
            value = change(old, value)
        elif self._keeps_writes:
            old = part.get(key, np.nan) if isinstance(part, dict) else part[key]
        part[key] = self.note(number, value)
        if self._keeps_writes and isinstance(old, _SCALARS) and isinstance(value, _SCALARS):
            stored = float(part[key])
            self.writes.append(
                Write(self.sites[number], id(table), flat(keys), float(old), stored, self.tick())
            )


def flat(keys: Any) -> tuple:
    if isinstance(keys, np.ndarray):
        keys = keys.tolist()
    return tuple(key for each in keys for key in flat(each)) if isinstance(keys, tuple | list) else (keys,)


def _array(result: Any) -> np.ndarray | None:
    if isinstance(result, list | tuple):
        if not 0 < len(result) <= _LARGEST or not all(isinstance(each, _SCALARS) for each in result):
            return None
    elif (torch := sys.modules.get("torch")) and isinstance(result, torch.Tensor):
        return result.detach().numpy() if result.dtype != torch.bfloat16 else None
    elif not isinstance(result, (*_SCALARS, np.ndarray)):
        return None
    array = np.asarray(result)
    return array if array.dtype.kind in "biuf" and array.size else None
