"""What `--vary` may choose from."""

from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from common.errors import UsageError
from common.runner import Algorithm, bare_type, checked, field_types

# With another value of one of these, a score would mean something else.
_FIXED = ("env", "env_args", "max_episode_steps", "seed", "label", "eval_episodes", "eval_every")


def read_ranges(algorithm: Algorithm, varied: dict[str, list[str]]) -> dict[str, BaseDistribution]:
    if not varied:
        raise UsageError("Say what to search, as in --vary lr=1e-4..1e-2.")
    ranges = {}
    for key, texts in varied.items():
        if key.replace("-", "_").partition(".")[0] in _FIXED:
            raise UsageError(f"{key} cannot be tuned, since the scores would not be comparable. Use --set.")
        words = texts[0].split("..") if len(texts) == 1 else texts
        if len(words) < 2 or (len(texts) == 1 and len(words) > 2):
            raise UsageError(f"--vary takes {key}=LOW..HIGH or {key}=A,B,C, not {key}={texts[0]}.")
        names, values = zip(*(checked(algorithm, {key: word}).popitem() for word in words), strict=True)
        kind = bare_type(field_types(algorithm.config_class)[names[0]])
        if names[0] in ranges:
            raise UsageError(f"--vary gives {names[0]} twice.")
        ranges[names[0]] = _span(key, kind, *values) if len(texts) == 1 else CategoricalDistribution(texts)
    return ranges


def _span(key: str, kind: Any, low: Any, high: Any) -> BaseDistribution:
    if kind not in (int, float) or None in (low, high):
        raise UsageError(f"{key} is not a number, so it takes a list of choices: {key}=A,B,C.")
    if low >= high:
        raise UsageError(f"The range of {key} must go from a lower number to a higher one.")
    return (IntDistribution if kind is int else FloatDistribution)(low, high, log=0 < 10 * low <= high)


def corners(ranges: dict[str, Any]) -> list[dict[str, Any]]:
    """Values that use each end of a range, and each choice, at least once."""
    ends = {name: getattr(each, "choices", None) or (each.low, each.high) for name, each in ranges.items()}
    count = max(map(len, ends.values()))
    return [{name: each[place % len(each)] for name, each in ends.items()} for place in range(count)]


def rounded(value: Any, within: Any) -> Any:
    """Four digits are enough for a hyperparameter, and a person can type them."""
    return min(max(float(f"{value:.4g}"), within.low), within.high) if isinstance(value, float) else value
