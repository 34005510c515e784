"""Dyna-Q, Dyna-Q+ and prioritised sweeping. Without planning, the laws are those of Q-learning."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..probe import N_ACTIONS, Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import FALLING_EPSILON, expect_towards, with_masks
from ._tables import acts_greedily, explores, legal_values
from .temporal_difference import BASE, STEADY, changes, one_entry, step_size, target

Pair = tuple[int, int]
Model = dict[Pair, Step]  # The latest step of each pair.


class Planned(NamedTuple):
    step: Step  # The real one before it.
    pair: Pair
    model: Model
    table: np.ndarray  # Between the real update and the planned one.
    move: float


def models(run: Recording) -> Iterator[tuple[Step, Model, np.ndarray, np.ndarray]]:
    """Each step, with the model after it, and the table before and after its updates."""
    model: Model = {}
    for step, (before,), (change,) in changes(run):
        mask = run.mask(step.state)
        for action in range(N_ACTIONS * bool(run.config.bonus)):
            if mask is None or mask[action]:
                untried = Step(step.state, action, 0.0, step.state, False, False, None, index=-1)
                model.setdefault((step.state, action), untried)
        model[step.state, step.action] = step
        yield step, dict(model), before, before + change


def model_target(run: Recording, table: np.ndarray, known: Step, now: Step) -> float:
    reward = known.reward + run.config.bonus * (now.index - known.index) ** 0.5
    return reward + run.config.gamma * legal_values(run, table, known.next_state).max() * (
        not known.terminated
    )


def planned(run: Recording) -> list[Planned]:
    """For a run with one planning step. It leaves out those that chose the pair just played."""
    found = []
    for step, model, before, after in models(run):
        pairs = {(int(s), int(a)) for s, a in np.argwhere(after != before)} - {(step.state, step.action)}
        if len(pairs) > 1:
            raise Broken(f"With one planning step, {len(pairs)} values changed beside the one just played.")
        for pair in pairs:
            if pair not in model:
                raise Broken(f"Q{pair} changed, though the model cannot know that pair yet.")
            table = after.copy()
            table[pair] = before[pair]
            found.append(Planned(step, pair, model, table, after[pair] - before[pair]))
    if len(found) < len(run.steps) / 4:
        raise Broken(f"Planning changed another value after only {len(found)} of {len(run.steps)} steps.")
    return found


@law("planning")
def planning(run: Recording) -> None:
    """A planning step moves the value of a known pair towards r + κ·√τ + γ·max Q(s′, ·). r and s′ are what
    followed the pair the last time, τ steps ago. With κ above 0, a visited state's untried actions are known
    too, as leading back to it with the reward 0."""
    updates = planned(run)
    steps = [each.model[each.pair] for each in updates]
    targets = [model_target(run, each.table, each.model[each.pair], each.step) for each in updates]
    estimates, moves = [each.table[each.pair] for each in updates], [each.move for each in updates]
    expect_towards("A planned Q(s, a)", steps, estimates, targets, moves)
    if run.config.bonus and all(step.index >= 0 for step in steps):
        raise Broken("No untried action is ever planned with.")


@law("priority")
def priority(run: Recording) -> None:
    """Prioritised sweeping plans with the pairs whose TD errors are largest."""
    ranks = []
    for step, pair, model, table, _ in planned(run):
        errors = {
            key: abs(model_target(run, table, known, step) - table[key]) for key, known in model.items()
        }
        ranks.append(np.mean([error > errors[pair] for error in errors.values()]))
    if np.mean(ranks) > 0.2:
        raise Broken(
            f"On average, {np.mean(ranks):.0%} of the known pairs had a larger error than the chosen one."
        )


@law("enough planning")
def converges(run: Recording) -> None:
    """With α = 1 and many planning steps, the table solves the model's Bellman equation after each step."""
    for step, model, _, table in models(run):
        for pair, known in model.items():
            if abs((exact := model_target(run, table, known, step)) - table[pair]) > 0.02:
                raise Broken(
                    f"After step {step.index + 1}, Q{pair} is {table[pair]:.3f}, and not {exact:.3f}."
                )


_PLAIN = {"planning_steps": 0, "bonus": 0.0, "prioritized": False}
_ONE = STEADY | _PLAIN | {"steps": 400, "planning_steps": 1}
_MANY = _ONE | {"steps": 25, "planning_steps": 400, "gamma": 0.3, "lr": 1.0, "lr_decay": 0.0}
SCENARIOS = [
    Scenario("no planning", STEADY | _PLAIN, (one_entry, target, step_size)),
    Scenario("one planning step", _ONE, (planning,)),
    Scenario("Dyna-Q+", _ONE | {"bonus": 0.2}, (planning,)),
    Scenario("prioritised sweeping", _ONE | {"prioritized": True}, (planning, priority)),
    Scenario("many planning steps", _MANY, (converges,)),
    Scenario("many prioritised steps", _MANY | {"prioritized": True, "steps": 80}, (converges,)),
    Scenario("a falling ε", BASE | _PLAIN | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[2], planning))
