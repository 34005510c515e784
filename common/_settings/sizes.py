"""Refuses sizes that would exhaust a computer's memory. It goes by the fields' usual names."""

from itertools import pairwise
from typing import Any

from .._messages import flag
from ..config import RunConfig
from ..errors import UsageError

_LIMITS = {
    "hidden": 100_000,
    "n_envs": 16_384,
    "batch_size": 1_000_000,
    "rollout_steps": 10_000_000,
    "eval_episodes": 10_000_000,
    "interim_episodes": 10_000_000,
    "threads": 1024,
    "bins": 1_000_000_000,
    "tilings": 1024,
    "planning_steps": 1_000_000,
    "lora_rank": 1024,
    "group_size": 4096,
    "prompts": 100_000,
}
_MOST_NUMBERS = 500_000_000  # In a network's weights or in one batch's activations: 2 GB.
_MOST_ROLLOUT = 50_000_000


def check_sizes(config: RunConfig) -> None:
    sizes = {name: _whole_numbers(getattr(config, name, None)) for name in _LIMITS}
    if sizes["rollout_steps"] and not hasattr(config, "buffer_size"):
        sizes["batch_size"] = []  # A minibatch that is larger than the rollout is the whole rollout.
    largest = {name: max(values, default=1) for name, values in sizes.items()}
    for name, limit in _LIMITS.items():
        if largest[name] > limit:
            raise UsageError(f"{flag(name)} {largest[name]:,} is too large. The limit is {limit:,}.")
    weights = sum(inputs * outputs for inputs, outputs in pairwise(sizes["hidden"]))
    activations = largest["batch_size"] * sum(sizes["hidden"])
    rollout = largest["n_envs"] * largest["rollout_steps"]
    for size, limit, cause, unit in (
        (weights, _MOST_NUMBERS, "--hidden makes", "weights"),
        (activations, _MOST_NUMBERS, "--batch-size and --hidden make", "activations in a batch"),
        (rollout, _MOST_ROLLOUT, "--n-envs and --rollout-steps make", "steps in a rollout"),
    ):
        if size > limit:
            raise UsageError(f"{cause} {size:,} {unit}. The limit is {limit:,}.")


def _whole_numbers(value: Any) -> list[int]:
    return [item for item in (value if isinstance(value, tuple | list) else [value]) if isinstance(item, int)]
