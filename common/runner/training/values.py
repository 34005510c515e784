"""Holds an agent's values against the discounted returns that followed in training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from common.diagnostics import explained_variance
from common.env._masks import call_with_mask
from common.masks import Mask

from .agent import reward_scale

_SAMPLES = 16


def value_measures(
    agent: Any,
    states: Sequence[Any],
    rewards: Sequence[float],
    terminated: Sequence[bool],
    truncated: Sequence[bool],
    masks: Sequence[Mask] | None = None,
    *,
    gamma: float,
) -> dict[str, float]:
    """The sequences are consecutive steps of one environment. Gives nothing if the agent has no values."""
    ends = [t + 1 for t, ended in enumerate(terminated) if ended or truncated[t]] or [len(states)]
    starts = [0, *ends[:-1]]
    returns: list[float] = []
    for start, end in zip(starts, ends, strict=True):
        returns += seen_returns(rewards[start:end], terminated[end - 1], gamma)

    remembers = hasattr(agent, "reset")
    if remembers:  # Its values depend on the episode so far, so it sees the steps in order.
        first = next((start for start in reversed(starts) if ends[-1] - start >= _SAMPLES), 0)
        steps = range(first, min(first + _SAMPLES, ends[-1]))
    else:
        steps = range(0, ends[-1], ends[-1] // _SAMPLES + 1)
    values = {}
    for t in sorted({*steps, *(t + 1 for t in steps if t + 1 not in ends)}):
        if remembers and t in starts:
            agent.reset()
        mask = masks[t] if masks else None
        if (value := call_with_mask(agent.value, states[t], mask)) is None:
            return {}
        values[t] = float(value) * reward_scale(agent)
        if remembers:
            call_with_mask(agent.act, states[t], mask)

    estimates, seen = np.array([(values[t], returns[t]) for t in steps]).T
    errors = [
        abs(rewards[t] - values[t] + (0 if terminated[t] else gamma * values[t + 1]))
        for t in steps
        if terminated[t] or t + 1 not in ends
    ]
    numbers = {"value": estimates.mean(), "discounted_return": seen.mean()}
    if errors:
        numbers["td_error"] = sum(errors) / len(errors)
    # Consecutive steps, or returns that hardly vary, leave nothing to explain.
    if not remembers and seen.std() > 1e-3 * abs(seen.mean()):
        numbers["explained_variance"] = explained_variance((seen - estimates).var(), seen)
    return numbers


def seen_returns(rewards: Sequence[float], terminated: bool, gamma: float) -> list[float]:
    """Gₜ for each step. An episode that was cut short goes on at the mean reward of its second half."""
    late = rewards[len(rewards) // 2 :]
    following = 0.0 if terminated or gamma >= 1 else sum(late) / len(late) / (1 - gamma)
    return [following := reward + gamma * following for reward in reversed(rewards)][::-1]
