"""Q-learning, SARSA and their kin."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..probe import Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import FALLING_EPSILON, GAMMA, ROUNDING, expect_schedule, expect_towards, with_masks
from ._tables import acts_greedily, explores, exploring_value, legal_values, tables


class Update(NamedTuple):
    step: Step
    estimate: float
    move: float
    targets: list[float]  # Alternatives.


def changes(run: Recording) -> Iterator[tuple[Step, np.ndarray, np.ndarray]]:
    """Each step, with the tables before it and their change until the next step."""
    for step, after in pairwise(run.steps):
        before = tables(run, step.moment)
        yield step, before, tables(run, after.moment) - before


def updates(run: Recording) -> Iterator[Update]:
    for step, before, change in changes(run):
        learner = abs(change[:, step.state, step.action]).argmax()
        own, other = (legal_values(run, before[each], step.next_state) for each in (learner, learner - 1))
        if run.check.learns == "off-policy":
            if len(before) > 1 and ((own == own.max()).sum() > 1 or not change.any()):
                continue  # Any of the tied actions may be chosen, or it is unknown which table learned.
            values = [other[own.argmax()]]
        elif step.truncated:
            continue  # The next action is never played.
        else:
            played = before[learner - 1, step.next_state, step.following.action] if step.following else 0.0
            values = [played, exploring_value(other, run.config.epsilon_end)]
        targets = [step.reward + run.config.gamma * value * (not step.terminated) for value in values]
        place = learner, step.state, step.action
        yield Update(step, before[place], change[place], targets)


@law("one entry")
def one_entry(run: Recording) -> None:
    """A step changes only the value of the state and action that were played. Every table learns."""
    for step, _, change in changes(run):
        for _, state, action in np.argwhere(change):
            if (state, action) != (step.state, step.action):
                raise Broken(f"Action {step.action} in state {step.state} changed Q({state}, {action}).")
    for number, change in enumerate(tables(run, run.last) - tables(run, run.first), 1):
        if not change.any():
            raise Broken(f"Table {number} never changes.")


@law("target")
def target(run: Recording) -> None:
    """Q(s, a) moves towards r + γ·V(s′), or towards r if the episode terminated. Off-policy, V(s′) is the
    value of the best legal action; with two tables, one chooses it and the other values it. On-policy, it
    is the value of the next action, or its expectation. `learns` in CHECK says which of the two applies."""
    steps, estimates, moves, targets = zip(*updates(run), strict=True)
    expect_towards("Q(s, a)", steps, estimates, np.transpose(targets), moves)


def expect_step_size(run: Recording, seen: Iterable[Update]) -> None:
    late = [each for each in seen if each.step.index > len(run.steps) / 3]
    errors = np.array([np.subtract(each.targets, each.estimate) for each in late]).T
    clear = (abs(errors) > 10 * ROUNDING).all(0)
    alternatives = np.array([each.move for each in late])[clear] / errors[:, clear]
    sizes = alternatives[alternatives.std(1).argmin()]
    if sizes.max() > run.config.lr + ROUNDING:
        raise Broken(f"One update covers {sizes.max():.0%} of the way, and lr is {run.config.lr}.")
    shares = np.array([each.step.index / len(run.steps) for each in late])[clear]
    expect_schedule("The step size", shares, sizes, getattr(run.config, "lr_decay", None))


@law("step size")
def step_size(run: Recording) -> None:
    """An update covers a share α of the way to its target. Late in a run, α is at most `lr`."""
    expect_step_size(run, updates(run))


BASE = {"steps": 900, "gamma": GAMMA, "lr": 0.3, "lr_decay": 0.7, "initial_value": 0.5}
STEADY = BASE | {"epsilon_start": 0.4, "epsilon_end": 0.4}
SCENARIOS = [
    Scenario("ε = 0.4", STEADY, (one_entry, target, step_size)),
    Scenario("a falling ε", BASE | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], target))
