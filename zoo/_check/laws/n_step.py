"""n-step SARSA."""

from collections.abc import Iterator

import numpy as np

from ..probe import Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import FALLING_EPSILON, expect_towards, with_masks
from ._tables import acts_greedily, explores, exploring_value, legal_values
from .temporal_difference import BASE, STEADY, Update, changes, expect_step_size


def due(run: Recording, step: Step) -> list[Step]:
    """The steps whose returns are complete after this one."""
    latest = step.so_far()[-run.config.n_step :]
    return latest if step.done else latest[: len(latest) == run.config.n_step]


def updates(run: Recording, truncated: bool) -> Iterator[Update]:
    """Leaves out those that another update of the same moment may have affected."""
    gamma = run.config.gamma
    for step, (before,), (change,) in changes(run):
        learners = due(run, step)
        pairs = [(each.state, each.action) for each in learners]
        if step.truncated and not step.terminated and (not truncated or step.next_state in dict(pairs)):
            continue
        values = legal_values(run, before, step.next_state) * (not step.terminated)
        for learner, pair in zip(learners, pairs, strict=True):
            if pairs.count(pair) > 1:
                continue
            if step.following:
                played = before[step.next_state, step.following.action]
            else:  # The next action is never played, so any may have been drawn.
                played = values.max() if change[pair] > 0 else values.min()
            rewards = [each.reward for each in learner.onwards()[: run.config.n_step]]
            total = sum(gamma**k * reward for k, reward in enumerate(rewards))
            lasts = played, exploring_value(values, run.config.epsilon_end)
            targets = [total + gamma ** len(rewards) * last for last in lasts]
            yield Update(learner, before[pair], change[pair], targets)


@law("delay")
def delay(run: Recording) -> None:
    """A value changes n steps after its state and action were played, or when the episode ends."""
    for step, _, change in changes(run):
        pairs = [(each.state, each.action) for each in due(run, step)]
        for _, state, action in np.argwhere(change):
            if (state, action) not in pairs:
                raise Broken(
                    f"With n = {run.config.n_step}, step {len(step.so_far())} of an episode changed "
                    f"Q({state}, {action}). The pairs that were due are {pairs}."
                )


@law("target")
def target(run: Recording) -> None:
    """Q(s, a) moves towards the next n discounted rewards plus γⁿ times the value of the action played then,
    or its expectation. An episode's last steps use the rewards that are left, and a value only after a
    truncation."""
    steps, estimates, moves, targets = zip(*updates(run, truncated=True), strict=True)
    expect_towards("Q(s, a)", steps, estimates, np.transpose(targets), moves)


@law("step size")
def step_size(run: Recording) -> None:
    """An update covers a share α of the way to its target. Late in a run, α is at most `lr`."""
    expect_step_size(run, updates(run, truncated=False))


SCENARIOS = [
    Scenario("n = 3", STEADY | {"n_step": 3}, (delay, target, step_size)),
    Scenario("n = 1", STEADY | {"n_step": 1, "steps": 300}, (delay, target)),
    Scenario("a falling ε", BASE | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], target))
