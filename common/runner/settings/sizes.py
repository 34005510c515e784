"""Refuses sizes that would exhaust a computer's memory."""

import dataclasses
import typing
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from common._messages import flag
from common.config import AtMost, RunConfig
from common.config._values import field_types
from common.errors import UsageError

_GROWTH = 10_000  # A whole number may be this many times its default, unless its type has an `AtMost`.
_UNSET = 100  # It stands for a default of 0 or None.
# The kit and the runner give these three a meaning, in whichever algorithm they appear.
_KIT_LIMITS = {"hidden": 100_000, "batch_size": 1_000_000, "n_envs": 16_384}
_MOST_NUMBERS = 500_000_000  # In a network's weights or in one batch's activations: 2 GB.
_MOST_ROLLOUT = 50_000_000


def check_sizes(config: RunConfig, presets: Iterable[Mapping[str, Any]]) -> None:
    kinds, presets = field_types(type(config)), list(presets)
    sizes = {name: _whole_numbers(getattr(config, name)) for name in kinds}
    if sizes.get("rollout_steps") and "buffer_size" not in sizes:
        sizes["batch_size"] = []  # A minibatch that is larger than the rollout is the whole rollout.
    stated = _stated_limits(type(config))
    largest = {name: max(values, default=1) for name, values in sizes.items()}
    for field in dataclasses.fields(config):
        name = field.name
        usual = max([0, *_whole_numbers([field.default, *(each.get(name) for each in presets)])])
        limit = stated.get(name) or _KIT_LIMITS.get(name) or _GROWTH * (usual or _UNSET)
        if largest[name] > limit:
            raise UsageError(f"{flag(name)} {largest[name]:,} is too large. The limit is {limit:,}.")
        _check(sum(a * b for a, b in pairwise(sizes[name])), _MOST_NUMBERS, f"{flag(name)} makes", "weights")
    activations = largest.get("batch_size", 1) * sum(sizes.get("hidden", ()))
    _check(activations, _MOST_NUMBERS, "--batch-size and --hidden make", "activations in a batch")
    rollout = largest.get("n_envs", 1) * largest.get("rollout_steps", 1)
    _check(rollout, _MOST_ROLLOUT, "--n-envs and --rollout-steps make", "steps in a rollout")


def _check(size: int, limit: int, cause: str, unit: str) -> None:
    if size > limit:
        raise UsageError(f"{cause} {size:,} {unit}. The limit is {limit:,}.")


def _stated_limits(config_class: type) -> dict[str, float]:
    """A field keeps its limit where a subclass repeats it to change the default."""
    limits = {}
    for each in filter(dataclasses.is_dataclass, reversed(config_class.__mro__)):
        for name, kind in field_types(each).items():
            for part in _parts(kind):
                if isinstance(part, AtMost):
                    limits[name] = part.limit
    return limits


def _parts(kind: Any) -> list[Any]:
    return [kind, *(part for argument in typing.get_args(kind) for part in _parts(argument))]


def _whole_numbers(value: Any) -> list[int]:
    if isinstance(value, tuple | list):
        return [number for item in value for number in _whole_numbers(item)]
    return [value] if type(value) is int else []
