"""Monte Carlo control."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..probe import Step
from ..recording import Recording, Scenario
from . import Broken, Untestable, law
from ._shared import FALLING_EPSILON, GAMMA, ROUNDING, expect_towards, with_masks
from ._tables import acts_greedily, explores, exploring_value, legal_values, tables


def episodes(run: Recording) -> Iterator[tuple[list[Step], np.ndarray, np.ndarray]]:
    """Each episode but the last, with the table before and after it."""
    for first, next_first in pairwise(step for step in run.steps if not step.previous):
        yield first.onwards(), tables(run, first.moment)[0], tables(run, next_first.moment)[0]


def returns(run: Recording, step: Step, table: np.ndarray) -> np.ndarray:
    """The return from the step on, for each usual estimate of what follows a truncation."""
    rest, gamma = step.onwards(), run.config.gamma
    values = legal_values(run, table, rest[-1].next_state) * (not rest[-1].terminated)
    beyond = np.array([exploring_value(values, run.config.epsilon_end), values.max(), 0])
    return sum(gamma**k * each.reward for k, each in enumerate(rest)) + gamma ** len(rest) * beyond


@law("target")
def target(run: Recording) -> None:
    """After an episode, each state and action that was played moves towards its discounted return. No other
    value changes."""
    rows = []
    for steps, before, after in episodes(run):
        pairs = [(step.state, step.action) for step in steps]
        for state, action in np.argwhere(after != before):
            if (state, action) not in pairs:
                raise Broken(f"Q({state}, {action}) changed, though the episode did not play it.")
        rows += [
            (step, before[pair], returns(run, step, before), after[pair] - before[pair])
            for step, pair in zip(steps, pairs, strict=True)
            if pairs.count(pair) == 1
        ]
    played, estimates, targets, moves = zip(*rows, strict=True)
    expect_towards("Q(s, a)", played, estimates, np.transpose(targets), moves)


@law("average")
def average(run: Recording) -> None:
    """With `lr` at 0, Q(s, a) is the mean return of the first visits, or of all visits."""
    first: dict[tuple, list] = defaultdict(list)
    every: dict[tuple, list] = defaultdict(list)
    for steps, before, table in episodes(run):  # noqa: B007  (the last table is compared)
        for number, step in enumerate(steps):
            pair = step.state, step.action
            every[pair].append(returns(run, step, before))
            if pair not in [(each.state, each.action) for each in steps[:number]]:
                first[pair].append(every[pair][-1])
    if (table == tables(run, run.first)).all():
        raise Untestable("it does not learn with lr at 0")
    found = np.array([table[pair] for pair in first])
    means = np.hstack([[np.mean(visits[pair], axis=0) for pair in first] for visits in (first, every)]).T
    errors = abs(means - found)
    best = errors.max(1).argmin()
    if errors[best, row := errors[best].argmax()] > ROUNDING:
        raise Broken(f"A mean return is {means[best, row]:.3f}, and the table has {found[row]:.3f}.")


_BASE = {"steps": 600, "gamma": GAMMA, "lr": 0.2, "initial_value": 0.5}
_STEADY = _BASE | {"epsilon_start": 0.4, "epsilon_end": 0.4}
SCENARIOS = [
    Scenario("ε = 0.4", _STEADY, (target,)),
    Scenario("plain averages", _STEADY | {"lr": 0.0}, (average,)),
    Scenario("a falling ε", _BASE | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], target))
