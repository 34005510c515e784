"""RND. MODEL names the rewards' values, the bonuses' values, the predictor and the random network."""

from collections import Counter

import numpy as np
from torch import Tensor

from ..probe import Step
from ..recording import Call, Moment, Recording, Scenario
from . import Broken, law
from ._gradients import expect_gradient
from ._networks import (
    expect_learning_rates,
    find,
    learns,
    network,
    next_states_of,
    output,
    updates,
    weights,
)
from ._off_policy import REPLAY, best_value, expect_q_learning, expect_target_follows, replays
from ._shared import FALLING_EPSILON, expect_epsilon_greedy, with_masks
from .dqn import acts_greedily, target


def novelty(run: Recording, moment: Moment, states: np.ndarray) -> np.ndarray:
    predicted, features = (
        output(run, moment, name, states) for name in (network(run, 2), run.agent.MODEL[3])
    )
    return (predicted - features).square().mean(1).numpy()


@law("predictor")
def predictor(run: Recording) -> None:
    """The predictor descends its squared error from the random network, on each state that was reached, and
    equally often on each. The random network never changes."""
    fixed, seen = run.agent.MODEL[3], Counter[int]()
    if not np.array_equal(weights(run.first, fixed), weights(run.last, fixed)):
        raise Broken(f"The weights of {fixed} change.")
    for call in updates(run, network(run, 2)):
        features: Tensor = output(run, call.moment, fixed, *call.inputs)
        expect_gradient("the predictions", call, lambda found: (found - features).square().sum())  # noqa: B023
        seen.update(find(call.inputs[0], next_states_of(run.steps)).tolist())
    if missed := set(range(len(run.steps))) - set(seen):
        raise Broken(f"It never learns from {len(missed)} of the {len(run.steps)} states that were reached.")


@law("bonus")
def bonus(run: Recording) -> None:
    """Qᵇ(s, a) moves towards b + γᵇ·max Qᵇ′(s′, ·). The bonus b is the predictor's present error in s′, over
    the root of the errors' mean square in the batch. The environment's reward has no part in it."""
    name = network(run, 1)

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        states = next_states_of(steps)
        errors, going_on = novelty(run, call.moment, states), [not step.terminated for step in steps]
        following = best_value(run, call.moment, name, states) * going_on
        return errors / np.sqrt(np.mean(errors**2)) + run.config.bonus_gamma * following

    expect_q_learning(run, name, lambda _, steps: [step.action for step in steps], targets)


@law("target networks")
def target_networks(run: Recording) -> None:
    """Each target network changes only by moving towards its learning network, as the settings say."""
    for place in (0, 1):
        expect_target_follows(run, network(run, place))


@law("exploration")
def explores(run: Recording) -> None:
    """An action is random with probability ε, and otherwise has the highest Q + β·Qᵇ."""
    values = [
        output(run, step.moment, network(run, 0), step.state)
        + run.config.bonus_weight * output(run, step.moment, network(run, 1), step.state)
        for step in run.steps
    ]
    expect_epsilon_greedy([step.action for step in run.steps], values)


@law("learning rate")
def learning_rate(run: Recording) -> None:
    """The value networks' learning rate falls as `lr_decay` says. The predictor has its own."""
    expect_learning_rates(run, run.config.predictor_lr)


_BASE = REPLAY | FALLING_EPSILON | {"target_every": 25, "features": 5, "predictor_lr": 0.002}
_BASE |= {"bonus_weight": 2.0, "bonus_gamma": 0.6}
_LAWS = (learns, target, predictor, bonus, target_networks, replays, explores, acts_greedily, learning_rate)
SCENARIOS = [Scenario("curiosity", _BASE, _LAWS)]
SCENARIOS.append(with_masks(SCENARIOS[0], target))
