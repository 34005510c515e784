"""IQL. MODEL names the policy, the critics and the value network, in that order."""

import numpy as np
import torch
from torch import Tensor

from ..probe import Step
from ..recording import Call, Recording, Scenario
from . import Broken, law
from ._gradients import expect_proportional
from ._networks import (
    learning_rate,
    learns,
    network,
    next_states_of,
    output,
    states_of,
    steps_of,
    target_of,
    updates,
)
from ._offline import OFFLINE, expect_played, target_networks
from ._shared import ROUNDING, expect_towards


def advantages(run: Recording, call: Call, steps: list[Step]) -> Tensor:
    """min Q′ᵢ(s, a) − V(s), for the data's actions."""
    pairs = np.hstack([states_of(steps), [step.action for step in steps]])
    q = output(run, call.moment, target_of(run, network(run, 1)), pairs)[..., 0].amin(0)
    return q - output(run, call.moment, network(run, 2), states_of(steps))[:, 0]


@law("expectile")
def expectile(run: Recording) -> None:
    """V(s) moves towards the lower target critic's Q(s, a). An error counts `expectile` times where Q is
    above V, and 1 − `expectile` times where it is below."""
    for call in updates(run, network(run, 2)):
        errors = advantages(run, call, steps_of(run, call, call.inputs[0]))
        weights = (run.config.expectile - (errors < 0).float()).abs()
        expect_proportional("the values V(s)", call.gradients[0], -weights * errors)


@law("target")
def target(run: Recording) -> None:
    """Each critic moves towards r + γ·V(s′), or towards r if the episode terminated. r is multiplied by
    `reward_scale`."""
    rows: list[tuple] = []
    for call in updates(run, network(run, 1)):
        steps = expect_played(run, call)
        values = output(run, call.moment, network(run, 2), next_states_of(steps))[:, 0].tolist()
        wanted = [
            run.config.reward_scale * step.reward + run.config.gamma * value * (not step.terminated)
            for step, value in zip(steps, values, strict=True)
        ]
        for q, gradient in zip(
            call.outputs[0][..., 0].numpy(), call.gradients[0][..., 0].numpy(), strict=True
        ):
            rows += zip(steps, q, wanted, -gradient, strict=True)
    expect_towards("A critic's Q(s, a)", *zip(*rows, strict=True))


@law("actions of the data")
def stays_in_the_data(run: Recording) -> None:
    """No critic is ever asked about an action that the data do not hold."""
    for call in run.calls:
        if call.network in (network(run, 1), target_of(run, network(run, 1))):
            expect_played(run, call)


@law("weighted cloning")
def clones(run: Recording) -> None:
    """Each action of the data is made more likely, with the weight min(exp(β·(Q − V)), `max_weight`)."""
    for call in updates(run, network(run, 0)):
        steps = steps_of(run, call, call.inputs[0])
        if not np.allclose(call.inputs[1], [step.action for step in steps], atol=ROUNDING):
            raise Broken("The policy clones another action than the one that the data hold for that state.")
        weights = (run.config.beta * advantages(run, call, steps)).exp().clamp(max=run.config.max_weight)
        expect_proportional("the log-probabilities", call.gradients[0], -weights)


@law("policy")
def acts(run: Recording) -> None:
    """`act` gives the policy's most likely action, and `value` gives V(s), in the rewards' own units."""
    states = states_of(run.steps[:20])
    values = output(run, run.last, network(run, 2), states)[:, 0] / run.config.reward_scale
    actions = torch.tensor(np.array([run.agent.act(state) for state in states]))
    best, *others = (
        output(run, run.last, network(run, 0), states, (actions + shift).clamp(-1, 1))[0]
        for shift in (0, -0.1, 0.1)
    )
    if any((other > best + 1e-5).any() for other in others):
        raise Broken("act gives an action that is less likely than another.")
    if not np.allclose(found := [run.agent.value(state) for state in states], values, atol=ROUNDING):
        raise Broken(f"V(s) is {values[0]:.3f}, and value gives {found[0]:.3f}.")


SCENARIOS = [
    Scenario(
        "mixed data",
        OFFLINE | {"expectile": 0.8, "beta": 2.0, "max_weight": 1.5, "reward_scale": 0.5},
        (learns, expectile, target, stays_in_the_data, clones, target_networks, acts, learning_rate),
        continuous=True,
    )
]
