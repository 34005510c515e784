"""Rainbow, with its switches on and off."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import torch

from ..probe import Step
from ..recording import Moment, Recording, Scenario
from ..tracing import numbers
from . import Broken, Untestable, law
from ._distributions import ATOMS, Update, action_values, target, updates_of
from ._networks import learning_rate, learns, network, states_of, target_of, updates
from ._off_policy import REPLAY, replays
from ._shared import FALLING_EPSILON, ROUNDING, expect_greedy, with_masks
from .dqn import acts_greedily, expect_dueling, explores, target_network


def _divergence(update: Update) -> np.ndarray:
    if update.targets.shape[1] == 1:
        return abs(update.targets - update.estimates)[:, 0]
    return (update.targets * np.log(update.targets.clip(1e-30) / update.estimates)).sum(1)


def _cross_entropy(update: Update) -> np.ndarray:
    return -(update.targets * np.log(abs(update.estimates))).sum(1)


def _chances(run: Recording, found: list[Update], error: Callable[[Update], np.ndarray]) -> Iterator[tuple]:
    """For each update: P(i) of its rows, and of all stored transitions, if priorities follow that error."""
    alpha, n = run.config.priority_exponent * run.config.prioritized, run.config.n_step
    priorities: dict[Step, float] = {}
    highest = 1.0
    for update in found:
        for step in run.steps[: update.call.clock]:
            span = step.onwards()[:n]
            if span[-1].index < update.call.clock and (len(span) == n or span[-1].done):
                priorities.setdefault(step, highest)
        every = np.array(list(priorities.values()))
        yield np.array([priorities[step] for step in update.steps]) / every.sum(), every / every.sum()
        priorities |= zip(update.steps, (abs(error(update)) + 1e-6) ** alpha, strict=True)
        highest = max(highest, *priorities.values())


def _weights_fault(run: Recording, found: list[Update], chances: list[tuple]) -> str:
    config = run.config
    for update, (drawn, _) in zip(found, chances, strict=True):
        size = abs(update.expected_pulls).max(1)
        # A Huber loss bends beyond an error of 1, and a tiny priority depends on ε.
        usable = (size > 0.02) & ((size < 1) | config.distributional) & (drawn > 0.05 * drawn.max())
        if usable.sum() < 4:
            continue
        logs, weights = np.log(drawn[usable]), np.log(update.weights[usable].clip(1e-30))
        logs, weights = logs - logs.mean(), weights - weights.mean()
        beta = -(logs @ weights) / (logs @ logs) if np.ptp(logs) > 0.1 else 1.0
        if abs(weights + beta * logs).max() > 0.03 + np.ptp(logs) * (np.ptp(logs) <= 0.1):
            return f"At step {update.call.clock}, the weights of a batch are no power of its priorities."
        expected = config.weight_exponent + (1 - config.weight_exponent) * update.call.clock / config.steps
        if np.ptp(logs) > 0.1 and abs(beta - expected) > 0.08:
            return f"At step {update.call.clock}, the weights have β = {beta:.2f}, and not {expected:.2f}."
    return ""


@law("priorities")
def priorities(run: Recording) -> None:
    """A transition is drawn in proportion to (|error| + ε)^α, from its latest update. A new one has the
    highest priority so far. Its loss has the weight P(i)^−β, and β rises to 1. Switched off, α is 0."""
    found = list(updates_of(run))
    choices = [list(_chances(run, found, error)) for error in (_divergence, _cross_entropy)]
    faults = [_weights_fault(run, found, chances) for chances in choices]
    if all(faults):
        raise Broken(faults[0])
    # The mean of log P(i) over the drawn rows, against its expectation.
    surplus = variance = 0.0
    for drawn, every in choices[faults.index("")]:
        mean = every @ np.log(every)
        surplus += (np.log(drawn) - mean).sum()
        variance += len(drawn) * (every @ np.square(np.log(every) - mean))
    if abs(surplus) > 5 * variance**0.5 + ROUNDING:
        how = "more" if surplus > 0 else "less"
        raise Broken(f"Transitions with a high priority are drawn {how} often than their share of the total.")


def _noise(run: Recording, moment: Moment, name: str) -> np.ndarray:
    buffers = list(getattr(run.agent_at(moment), name).buffers())
    if not buffers:
        raise Untestable(f"{name} keeps no noise in buffers")
    return numbers(buffers)


@law("noise")
def noise(run: Recording) -> None:
    """Each update draws new noise for both networks, as sign(x)·√|x| of a standard normal x. After
    `learning_starts`, each played action is the best one under new noise. `act` uses no noise."""
    name, start = network(run, 0), run.config.learning_starts
    moments = [call.moment for call in updates(run, name)]
    steps = run.steps[start + 1 :]
    for what, owner, times in (
        ("updates", name, moments),
        ("updates", target_of(run, name), moments),
        ("steps", name, [step.moment for step in steps]),
    ):
        draws = [_noise(run, moment, owner) for moment in times]
        if any(np.array_equal(*pair) for pair in pairwise(draws)):
            raise Broken(f"{owner} has the same noise in two {what}.")
    mean, square = np.mean(draws), np.square(draws).mean()
    if abs(mean) > 0.1 or abs(square - (2 / np.pi) ** 0.5) > 0.07:
        raise Broken(f"The noise has the mean {mean:.2f} and the mean square {square:.2f}, not 0 and 0.8.")
    for step in steps:
        values = action_values(run, step.moment, name, step.state[None])[0]
        if values[step.action] < values.max() - ROUNDING:
            raise Broken(f"At step {step.index + 1}, the played action is not the noisy network's best.")
    states = states_of(run.steps[:20])
    run.modules[name].eval()
    quiet = action_values(run, run.last, name, states)
    run.modules[name].train()
    expect_greedy(run.agent_at(run.last), list(states), quiet)


@law("noisy layer")
def noisy_layer(run: Recording) -> None:
    """A noisy layer has the weights μ + σ ⊙ ε_out·ε_inᵀ, and in evaluation mode μ. σ starts at σ₀/√inputs."""
    name = network(run, 0)
    layers = [each for each in run.modules[name].modules() if hasattr(each, "weight_sigma")]
    if not layers:
        raise Untestable("no layer has a weight_sigma")
    for layer in layers:
        run.agent_at(run.as_built)
        first = run.config.initial_noise / layer.in_features**0.5
        if not np.allclose(numbers([layer.weight_sigma, layer.bias_sigma]), first, rtol=0.01):
            raise Broken(f"In a layer with {layer.in_features} inputs, σ does not start at {first:.3g}.")
        run.agent_at(run.last)
        x, (noise_in, noise_out) = (
            torch.linspace(-1, 2, layer.in_features),
            layer.noise.split(layer.weight.shape[::-1]),
        )
        mean = layer.weight @ x + layer.bias
        noisy = mean + (layer.weight_sigma * noise_out.outer(noise_in)) @ x + layer.bias_sigma * noise_out
        for mode, expected in (("evaluation", mean), ("training", noisy)):
            if not torch.allclose(layer.train(mode == "training")(x), expected, atol=ROUNDING):
                raise Broken(f"In {mode} mode, a noisy layer gives another output.")


@law("dueling head")
def dueling(run: Recording) -> None:
    """Q rises one for one with V, keeps the advantages' differences, and ignores a constant added to them."""
    expect_dueling(run, (1,))
    unused = [key for key, each in run.modules[network(run, 0)].named_parameters() if each.grad is None]
    if unused:
        raise Broken(f"No gradient reaches {unused[0]}.")


_BASE = REPLAY | FALLING_EPSILON | ATOMS | {"target_every": 25, "initial_noise": 0.4}
_BASE |= {"priority_exponent": 0.8, "weight_exponent": 0.3}
_OFF = dict.fromkeys(("double", "dueling", "distributional", "noisy", "prioritized"), False) | {"n_step": 1}
_ON = dict.fromkeys(_OFF, True) | {"n_step": 3}
SCENARIOS = [
    Scenario(
        "every switch off",
        _BASE | _OFF,
        (learns, target, target_network, replays, explores, acts_greedily, learning_rate, priorities),
    ),
    Scenario(
        "all but the noise", _BASE | _ON | {"noisy": False}, (target, priorities, dueling, acts_greedily)
    ),
    Scenario(
        "noise and priorities",
        _BASE | _OFF | {"noisy": True, "prioritized": True},
        (target, priorities, noise, noisy_layer),
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[1], target))
