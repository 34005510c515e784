"""Tests that the laws of tables and of networks both use. Nothing here imports torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from common.runner import call_with_mask

from ..probe import N_ACTIONS, Step, legal_in
from ..recording import Recording, Scenario
from . import MASK_LAW, Broken, Law, Untestable, law

ROUNDING = 1e-3  # Smaller differences may come from float32.
GAMMA = 0.8
FALLING_EPSILON = {"epsilon_start": 0.9, "epsilon_end": 0.0, "epsilon_fraction": 0.5}


def expect_towards(what: str, steps: Sequence[Step], estimates: Any, targets: Any, moves: Any) -> None:
    """Every loss and step size agree in this: an estimate moves towards its target.

    `targets` has a column for each step. Several rows are alternatives, of which one must fit throughout.
    """
    if not len(steps):
        raise Untestable(f"no update of {what} was seen")
    estimates, targets, moves = np.asarray(estimates), np.atleast_2d(targets), np.asarray(moves)
    errors = targets - estimates
    misfits = (abs(errors) > ROUNDING) & ~(errors * moves > 0)
    best = misfits.sum(1).argmin()
    if misfits[best].any():
        (rows,) = misfits[best].nonzero()
        row = rows[abs(errors[best, rows]).argmax()]
        move = "raises it" if moves[row] > 0 else "lowers it" if moves[row] < 0 else "leaves it as it is"
        raise Broken(
            f"{what} is {estimates[row]:.3f} and its target is {targets[best, row]:.3f}, but the update "
            f"{move}. {how_often([steps[row] for row in rows], steps)}"
        )


def how_often(wrong: Sequence[Step], steps: Sequence[Step]) -> str:
    """Where all faults are at one kind of step, that points to the cause."""
    kinds = {
        "are terminated": lambda step: step.terminated,
        "are truncated": lambda step: step.truncated,
        "end an episode": lambda step: step.done,
        "are not terminated": lambda step: not step.terminated,
        "are in an episode that is truncated": lambda step: step.onwards()[-1].truncated,
        "are in an episode that terminates": lambda step: step.onwards()[-1].terminated,
    }
    text = f"This is wrong for {len(wrong):,} of {len(steps):,} samples."
    for name, is_of_kind in kinds.items():
        share = np.mean([is_of_kind(step) for step in steps])
        if all(map(is_of_kind, wrong)) and share ** len(set(wrong)) < 0.01:  # Too many for a coincidence.
            return f"{text} All of those {name}."
    return text


def expect_epsilon_greedy(actions: Sequence[int], values: Any) -> None:
    """For a run with `FALLING_EPSILON`. `values` has the action values at each step."""
    values, chosen = np.asarray(values), np.asarray(actions)
    other = values[np.arange(len(chosen)), chosen] < values.max(1) - 1e-6
    early, late = other[: len(other) // 4].mean(), other[-len(other) // 3 :].mean()
    if early < 0.15:
        raise Broken(f"While ε falls from 0.9 to 0.45, only {early:.0%} of the actions are not greedy.")
    if late > 0.15:
        raise Broken(f"After ε has fallen to 0, {late:.0%} of the actions are not greedy.")
    if never := set(range(N_ACTIONS)) - set(actions):
        raise Broken(f"Action {never.pop()} is never tried.")


def ask(agent: Any, method: str, state: Any) -> np.ndarray | None:
    """The result of one of an agent's optional methods."""
    found = getattr(agent, method)(state) if hasattr(agent, method) else None
    return None if found is None else np.asarray(found, float)


def expect_probabilities(agent: Any, state: Any, action: int, probability: float) -> None:
    told = ask(agent, "action_probabilities", state)
    if told is not None and abs(told[action] - probability) > ROUNDING:
        raise Broken(f"π(a|s) is {probability:.3f}, and action_probabilities gives {told[action]:.3f}.")


def expect_greedy(agent: Any, states: Sequence[Any], values: Any) -> None:
    for state, row in zip(states, np.asarray(values), strict=True):
        shown = np.round(row.astype(float), 3).tolist()
        if row[action := int(agent.act(state))] < row.max() - ROUNDING:
            raise Broken(f"The action values are {shown}, and act gives action {action}.")
        if (told := ask(agent, "action_values", state)) is not None and (
            np.diff(told[row.argsort()]) < -ROUNDING
        ).any():
            raise Broken(f"The action values are {shown}, and action_values gives {told.round(3).tolist()}.")
        value = ask(agent, "value", state)
        # The value of an exploring policy lies between the mean and the best.
        if value is not None and not row.mean() - ROUNDING <= value <= row.max() + ROUNDING:
            raise Broken(f"The action values are {shown}, and value gives {value:.3f}.")


@law(MASK_LAW)
def stays_legal(run: Recording) -> None:
    """`act` gives no illegal action. One that is played in training stops the run."""
    for step in run.steps[:20]:
        mask = legal_in(step.state)
        if not mask[action := call_with_mask(run.agent_at(run.last).act, run.state(step.state), mask)]:
            raise Broken(f"The mask is {mask.tolist()}, and act gives action {action}.")


def with_masks(scenario: Scenario, *laws: Law) -> Scenario:
    """The same run where some actions are illegal, with those laws that take masks into account."""
    high = {"initial_value": 3.0}  # So that a table's illegal actions, which never learn, look best.
    return Scenario("an action mask", scenario.settings | high, (stays_legal, *laws), masks=True)


def expect_schedule(what: str, shares: Any, rates: Any, decay: float | None) -> None:
    """`shares` say how much of the run was over at each rate. Warm-ups and curves are fine."""
    shares, rates = np.asarray(shares), np.asarray(rates)
    if (rates < 0).any() or not rates.any():
        raise Broken(f"{what} is {rates.min():.3g}.")
    if rates[-1] > 1.05 * rates[shares <= 0.7].max(initial=rates[0]):
        raise Broken(f"{what} rises from {rates[0]:.3g} to {rates[-1]:.3g}.")
    if decay and np.ptp(rates) < 0.03 * rates.max():
        raise Broken(f"{what} stays at {rates[0]:.3g}, and lr_decay is {decay}.")
    slope, start = np.polyfit(shares, rates, 1)
    straight = abs(start + slope * shares - rates).max() < 0.03 * start and slope < -0.03 * start
    # The rate of an update may have been set at the start of its rollout.
    if decay is not None and straight and not decay - 0.15 < -slope / start < decay + 0.1:
        raise Broken(f"{what} falls by {-slope / start:.0%} over the run, and lr_decay is {decay}.")
