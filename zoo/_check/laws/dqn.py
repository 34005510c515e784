"""DQN, with and without its refinements."""

import numpy as np
import torch

from common.runner import functions_of

from ..cases import equation_of
from ..probe import Step
from ..recording import Call, Recording, Scenario
from . import Broken, Untestable, law
from ._distributions import action_values
from ._networks import learning_rate, learns, network, states_of
from ._off_policy import REPLAY, best_value, expect_q_learning, expect_target_follows, n_step_parts, replays
from ._shared import FALLING_EPSILON, expect_epsilon_greedy, expect_greedy, with_masks


@law("target")
def target(run: Recording) -> None:
    """Q(s, a) of the played action moves towards r₀ + γ·r₁ + … + γⁿ·V(s′). The sum stops at the episode's
    end, and V(s′) is 0 only if it terminated. V(s′) is the target network's value of the best action, which
    in Double DQN the learning network chooses. No gradient reaches the target."""
    name = network(run, 0)

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        rewards, discounts, next_states = n_step_parts(run, steps)
        return rewards + discounts * best_value(run, call.moment, name, next_states)

    expect_q_learning(run, name, lambda _, steps: [step.action for step in steps], targets)


@law("target network")
def target_network(run: Recording) -> None:
    """The target network changes only by moving towards the learning network, as the settings say."""
    expect_target_follows(run, network(run, 0))


@law("exploration")
def explores(run: Recording) -> None:
    """An action is random with probability ε, and greedy otherwise."""
    name = network(run, 0)
    values = [action_values(run, step.moment, name, step.state[None])[0] for step in run.steps]
    expect_epsilon_greedy([step.action for step in run.steps], values)


@law("greedy policy")
def acts_greedily(run: Recording) -> None:
    """`act` gives the action with the highest value, and `value` gives that value."""
    states = states_of(run.steps[:20])
    expect_greedy(run.agent_at(run.last), list(states), action_values(run, run.last, network(run, 0), states))


@law("dueling head")
def dueling(run: Recording) -> None:
    """Q rises one for one with V, keeps the advantages' differences, and ignores a constant added to them."""
    expect_dueling(run, ())


def expect_dueling(run: Recording, atoms: tuple[int, ...]) -> None:
    if "dueling_q" not in functions_of(run.algorithm.sources):
        raise Untestable("the folder has no dueling_q(value, advantages)")
    combine = equation_of(run.algorithm, "dueling_q")
    value = torch.tensor([1.0, -2.0]).reshape(2, 1, *atoms)
    advantages = torch.tensor([1.0, 2.0, 6.0, 3.0, -1.0, 0.0]).reshape(2, 3, *atoms)
    q = combine(value, advantages)
    for change, found, expected in (
        ("1 is added to V", combine(value + 1, advantages), q + 1),
        ("1 is added to each advantage", combine(value, advantages + 1), q),
        ("the first Q is subtracted", q - q[:, :1], advantages - advantages[:, :1]),
    ):
        if not torch.allclose(found, expected, atol=1e-4):
            raise Broken(f"When {change}, Q should be {expected[0].tolist()}, and is {found[0].tolist()}.")


_BASE = REPLAY | FALLING_EPSILON | {"target_every": 25, "huber_delta": 0.5}
SCENARIOS = [
    Scenario(
        "plain DQN",
        _BASE | {"double": False, "dueling": False, "n_step": 1},
        (learns, target, target_network, replays, explores, acts_greedily, learning_rate),
    ),
    Scenario(
        "Double DQN, a dueling head and 3-step returns",
        _BASE | {"double": True, "dueling": True, "n_step": 3},
        (target, replays, dueling, acts_greedily),
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[1], target))
