"""Laws of the networks that give a distribution of the return, with the axes (batch, action, atom)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from common.masks import masked

from ..probe import Step, legal_in
from ..recording import Call, Moment, Recording
from . import Broken, Untestable, law
from ._networks import network, output, steps_of, target_of, updates
from ._off_policy import expect_only_played, n_step_parts
from ._shared import ROUNDING, expect_towards, how_often

ATOMS = {"n_atoms": 7, "v_min": -1.0, "v_max": 1.4}  # Some of the probe's returns lie beyond each end.


class Update(NamedTuple):
    """The played action's row, for each transition of a batch. With one atom, that is Q itself."""

    call: Call
    steps: list[Step]
    estimates: np.ndarray
    targets: np.ndarray
    pulls: np.ndarray  # Minus the gradient of the loss by the network's outputs.
    expected_pulls: np.ndarray  # Up to each row's weight.

    @property
    def weights(self) -> np.ndarray:
        return (self.pulls * self.expected_pulls).sum(1) / np.square(self.expected_pulls).sum(1).clip(1e-12)


def atoms_of(run: Recording) -> np.ndarray:
    return np.linspace(run.config.v_min, run.config.v_max, run.config.n_atoms)


def probabilities(outputs: np.ndarray) -> np.ndarray:
    """A network may give probabilities, their logarithms, or logits. A single atom stays as it is."""
    if outputs.shape[-1] == 1 or _are_probabilities(outputs):
        return outputs
    scaled = np.exp(outputs - outputs.max(-1, keepdims=True))
    return scaled / scaled.sum(-1, keepdims=True)


def _are_probabilities(numbers: np.ndarray) -> bool:
    return bool((numbers >= 0).all()) and np.allclose(numbers.sum(-1), 1, atol=ROUNDING)


def action_values(run: Recording, moment: Moment, name: str, states: np.ndarray) -> np.ndarray:
    outputs = output(run, moment, name, run.inputs(states)).numpy()
    if outputs.ndim == 2:
        return outputs
    return outputs[..., 0] if outputs.shape[-1] == 1 else probabilities(outputs) @ atoms_of(run)


def _targets(run: Recording, call: Call, steps: list[Step]) -> np.ndarray:
    rewards, discounts, next_states = n_step_parts(run, steps)
    valuing = target_of(run, call.network)
    values = action_values(run, call.moment, call.network if run.config.double else valuing, next_states)
    if run.scenario.masks:
        values = masked(values, np.array([legal_in(state) for state in next_states]))
    following = probabilities(output(run, call.moment, valuing, run.inputs(next_states)).numpy())
    following = following[np.arange(len(steps)), values.argmax(1)]
    if following.shape[1] == 1:
        return rewards[:, None] + discounts[:, None] * following
    atoms = atoms_of(run)
    returns = (rewards[:, None] + discounts[:, None] * atoms).clip(atoms[0], atoms[-1])
    # Equation 7 of Bellemare et al. (2017).
    nearness = (1 - abs(returns[:, :, None] - atoms) / (atoms[1] - atoms[0])).clip(0)
    return np.einsum("bj,bji->bi", following, nearness)


def updates_of(run: Recording) -> Iterator[Update]:
    name = network(run, 0)
    for call in updates(run, name):
        steps = steps_of(run, call, call.inputs[0])
        if call.outputs[0].ndim != 3:
            raise Untestable(f"{name} does not give the axes (batch, action, atom)")
        played = np.arange(len(steps)), [step.action for step in steps]
        expect_only_played(name, call.gradients[0].numpy(), played[1])
        outputs, targets = call.outputs[0].numpy()[played], _targets(run, call, steps)
        estimates = probabilities(outputs)
        if _are_probabilities(np.exp(outputs)):  # The cross-entropy's gradient, by each kind of output.
            expected = targets
        else:
            expected = targets / estimates if _are_probabilities(outputs) else targets - estimates
        yield Update(call, steps, estimates, targets, -call.gradients[0].numpy()[played], expected)


@law("target")
def target(run: Recording) -> None:
    """The played action's distribution moves towards that of r₀ + γ·r₁ + … + γⁿ·Z(s′), with Z(s′) = 0 only if
    the episode terminated. Z(s′) is the target network's distribution for the action with the best mean,
    which in Double DQN the learning network chooses. Each return is split between the two atoms around it."""
    found = list(updates_of(run))
    steps = [step for each in found for step in each.steps]
    _, _, estimates, targets, pulls, expected = (
        np.concatenate(column) if isinstance(column[0], np.ndarray) else np.empty(0)
        for column in zip(*found, strict=True)
    )
    atoms = run.config.n_atoms if getattr(run.config, "distributional", True) else 1
    if estimates.shape[1] != atoms:
        raise Broken(f"The network gives {estimates.shape[1]} atoms, where the settings ask for {atoms}.")
    if atoms == 1:
        return expect_towards("Q(s, a)", steps, estimates[:, 0], targets[:, 0], pulls[:, 0])
    weights = np.concatenate([each.weights for each in found])[:, None]
    if (weights <= 0).any():
        raise Broken("The update moves a distribution away from its target, or not at all.")
    gaps = abs(pulls / weights - expected).max(1) / abs(expected).max(1)
    if (gaps > 0.02).any():
        row = gaps.argmax()
        wrong = [step for step, gap in zip(steps, gaps, strict=True) if gap > 0.02]
        learned = f"follows {(pulls[row] / abs(pulls[row]).sum()).astype(float).round(2).tolist()}"
        raise Broken(
            f"A target should be {targets[row].round(2).tolist()}, and the gradient {learned}. "
            + how_often(wrong, steps)
        )
