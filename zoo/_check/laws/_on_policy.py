"""Laws of the policy gradients. Each family finds its `Samples` in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..probe import Step
from ..recording import Call, Recording
from ..tracing import numbers
from . import Broken, Untestable
from ._networks import updates
from ._shared import ROUNDING, how_often


@dataclass
class Samples:
    """The rows of one update of the policy."""

    steps: list[Step]
    pulls: np.ndarray  # Minus the gradient of the loss by log π(a|s): how strongly it raises each action.
    advantages: list[np.ndarray]  # Alternatives.
    ratios: Any = 1.0  # π(a|s) / π_old(a|s)
    clip: float = np.inf


def gae(
    run: Recording, steps: Sequence[Step], values: Any, next_values: Any, gae_lambda: float
) -> dict[Step, float]:
    """The advantage of each step of one rollout. With λ = 1, it is the discounted return minus the value."""
    gamma, advantages = run.config.gamma, {}  # type: ignore[var-annotated]
    for step, value, next_value in reversed(list(zip(steps, values, next_values, strict=True))):
        error = step.reward + gamma * next_value * (not step.terminated) - value
        advantages[step] = error + gamma * gae_lambda * advantages.get(step.following, 0.0)
    return advantages


def expect_policy_gradient(batches: Sequence[Samples]) -> None:
    """The pulls are the advantages, up to a positive scale and perhaps their mean."""
    wrong, steps, example = [], [], ""
    for batch in batches:
        fits = []
        for advantage in batch.advantages:
            for shifted in (advantage, advantage - advantage.mean()):
                beyond = np.sign(shifted) * (batch.ratios - 1) - batch.clip
                expected = shifted * batch.ratios * (beyond < 0)
                clear = (abs(beyond) > ROUNDING) & (abs(shifted) > 10 * ROUNDING)
                usable = clear & (expected != 0)
                scale = np.median(abs(batch.pulls[usable] / expected[usable])) if usable.any() else 1.0
                found = batch.pulls / (scale or 1.0)
                misfit = clear & ~np.isclose(found, expected, rtol=0.02, atol=5 * ROUNDING)
                fits.append((misfit, shifted, expected, found))
        misfit, shifted, expected, found = min(fits, key=lambda fit: fit[0].sum())
        steps += batch.steps
        wrong += [step for step, bad in zip(batch.steps, misfit, strict=True) if bad]
        if misfit.any() and not example:
            row = (abs(found - expected) * misfit).argmax()
            ratio = f" and the ratio {batch.ratios[row]:.3f}" if np.isfinite(batch.clip) else ""
            example = (
                f"An action with the advantage {shifted[row]:.3f}{ratio} should be reinforced with the "
                f"weight {expected[row] + 0:.3f}, and gets {found[row] + 0:.3f}."
            )
    if wrong:
        raise Broken(f"{example} {how_often(wrong, steps)}")


def units(run: Recording, moment: Any, states: Sequence[Any], outputs: Any) -> Callable[[Any], Any]:
    """Turns a critic's outputs into values in the rewards' units, as the agent's `value` does."""
    agent, values = run.agent_at(moment), []
    for state in states:
        if hasattr(agent, "reset"):
            agent.reset()
        values.append(float(agent.value(run.state(state))))
    outputs = numbers(outputs)
    slope, shift = np.polyfit(outputs, values, 1)
    if slope <= 0 or abs(slope * outputs + shift - values).max() > ROUNDING:
        raise Broken("value() does not give the critic's output for the inputs that the critic learns from.")
    return lambda found: slope * numbers(found) + shift


def expect_drawn_from_policy(log_probs: Any, entropies: Any) -> None:
    """Over actions drawn from π, the mean of −log π(a|s) is the entropy."""
    gaps = numbers(log_probs) + numbers(entropies)
    if abs(gaps.mean()) > 4.5 * gaps.std() / len(gaps) ** 0.5:
        raise Broken(
            f"The played actions have a mean −log π of {-numbers(log_probs).mean():.2f}. Drawn from the "
            f"policy, they would have its entropy, {numbers(entropies).mean():.2f}."
        )


def expect_weighted(run: Recording, setting: str, name: str, place: int, sign: int = 0) -> None:
    """The setting scales the gradient at one output of a network. `sign` is its sign, if that is fixed."""
    weight = getattr(run.config, setting)
    once, twice = (
        _first_update(each, name) for each in (run, run.again(**{setting: 2 * weight, "steps": 1}))
    )
    if np.array_equal(numbers(once.gradients), numbers(twice.gradients)):
        raise Broken(f"{setting} has no effect on the update.")
    if once.gradients[place] is None:
        raise Untestable("the loss computes that term in its own way")
    small, large = numbers(once.gradients[place]), numbers(twice.gradients[place])
    if (sign * small < 0).any():
        raise Broken("The loss falls when the entropy falls, so the bonus is a penalty.")
    if not np.allclose(large, 2 * small, rtol=0.01, atol=1e-7):
        factor = abs(large).sum() / abs(small).sum()
        raise Broken(f"Doubling {setting} changes that term's gradient by a factor of {factor:.2f}.")


def _first_update(run: Recording, name: str) -> Call:
    return updates(run, name)[0]
