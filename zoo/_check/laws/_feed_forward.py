"""What REINFORCE and PPO share: a policy from `make_policy`, first in MODEL, and then a critic."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import torch

from common.normalizer import Normalizer

from ..probe import ACTION_SIZE, STATE_SIZE, Step
from ..recording import Call, Recording
from . import Broken, Untestable, law
from ._networks import find, network, output, states_of, steps_of, updates
from ._on_policy import expect_drawn_from_policy, expect_weighted, units
from ._shared import ROUNDING, ask, expect_probabilities, expect_towards


def rounds(run: Recording) -> Iterator[tuple[list[Step], list[Call]]]:
    """The steps of each rollout or episode, and the policy's updates from them."""
    start = 0
    for clock, group in groupby(updates(run, network(run, 0)), lambda call: call.clock):
        calls = list(group)
        if len(calls[0].inputs) < 2 or len(calls[0].outputs) != 2:
            raise Untestable("the policy is not called as policy(states, actions)")
        yield run.steps[start:clock], calls
        start = clock


def normalizer(run: Recording, call: Call) -> Any:
    """What turned states into the inputs of this call."""
    agent, played = run.agent_at(call.moment), states_of(run.steps[: call.clock])
    for each in vars(agent).values():
        fits = isinstance(each, Normalizer) and np.shape(each.state_dict()["mean"]) == (STATE_SIZE,)
        if fits and (find(run.plain(call.inputs[0]), each(played)) >= 0).any():
            return each
    return lambda states: states


def rows_of(run: Recording, call: Call, rollout: list[Step]) -> list[Step]:
    steps = steps_of(run, call, call.inputs[0], normalizer(run, call))
    if not set(steps) <= set(rollout):
        raise Broken("An update uses steps that an older policy played.")
    if call.network == network(run, 0):
        actions = call.inputs[1].numpy()
        actions = actions.clip(-1, 1) if run.scenario.continuous else actions
        if not np.allclose(actions, [step.action for step in steps], atol=ROUNDING):
            raise Broken("The update reinforces another action than the one that was played in that state.")
    return steps


def expect_critic_target(run: Recording, targets: list[dict[Step, float]]) -> None:
    """Only each round's first update counts, since a clipped value loss may hold later ones back."""
    critic = network(run, 1)
    rows: list[tuple] = []
    for _, group in groupby(updates(run, critic), lambda call: call.clock):
        call = next(group)
        steps = rows_of(run, call, run.steps)
        sample = states_of(run.steps[:6])
        outputs = output(run, call.moment, critic, normalizer(run, call)(sample))
        values = units(run, call.moment, list(sample), outputs)(call.outputs[0])
        wanted = [[each[step] for each in targets] for step in steps]
        rows += zip(steps, values, wanted, -call.gradients[0].numpy().ravel(), strict=True)
    learned, estimates, alternatives, moves = zip(*rows, strict=True)
    expect_towards("V(s)", learned, estimates, np.transpose(alternatives), moves)


@law("sampling")
def samples(run: Recording) -> None:
    """The played actions are drawn from the policy, and each of them is learned from."""
    found: dict[Step, tuple] = {}
    for rollout, calls in rounds(run):
        for call in calls:
            outputs = output(run, calls[0].moment, call.network, *call.inputs)
            found |= zip(
                rows_of(run, call, rollout),
                zip(*(each.tolist() for each in outputs), strict=True),
                strict=True,
            )
    if len(found) < 0.9 * len(run.steps):
        raise Broken(f"Only {len(found)} of {len(run.steps)} steps reach an update.")
    expect_drawn_from_policy(*zip(*found.values(), strict=True))


@law("policy")
def acts(run: Recording) -> None:
    """`act` gives the most likely action of the policy, for the inputs that the policy learns from."""
    for rollout, (call, *_) in list(rounds(run))[-3:]:
        steps, agent = rows_of(run, call, rollout), run.agent_at(call.moment)
        actions = torch.tensor(np.array([agent.act(step.state) for step in steps]))
        best = output(run, call.moment, call.network, call.inputs[0], actions, *call.inputs[2:])[0]
        unclipped = actions.abs().amax(1) < 1 if run.scenario.continuous else True
        if ((best < call.outputs[0] - ROUNDING) & unclipped).any():
            raise Broken("act gives an action that is less likely than another.")
        if not run.scenario.continuous:
            expect_probabilities(agent, steps[0].state, steps[0].action, call.outputs[0][0].exp().item())


@law("legal policy")
def learns_legal_policy(run: Recording) -> None:
    """The update computes π(a|s) over the legal actions alone, as the policy that played did."""
    for rollout, (call, *_) in rounds(run):
        step, found = rows_of(run, call, rollout)[0], call.outputs[0][0].exp().item()
        told = ask(run.agent_at(call.moment), "action_probabilities", run.state(step.state))
        if told is None:
            raise Untestable("the agent has no action_probabilities")
        if abs((expected := told[step.action] / told[run.mask(step.state)].sum()) - found) > ROUNDING:
            raise Broken(f"Among the legal actions π(a|s) is {expected:.3f}, and the update has {found:.3f}.")


@law("first noise")
def first_noise(run: Recording) -> None:
    """A Gaussian policy starts with the standard deviation `initial_std`."""
    call = updates(run, network(run, 0))[0]
    entropy = output(run, run.as_built, call.network, *call.inputs)[1]
    if entropy.max() - entropy.min() > ROUNDING:
        raise Untestable("the policy's standard deviation depends on the state")
    log_std = entropy[0].item() / ACTION_SIZE - (1 + np.log(2 * np.pi)) / 2
    if abs(log_std - np.log(run.config.initial_std)) > ROUNDING:
        raise Broken(f"It starts at {np.exp(log_std):.3g}, and initial_std is {run.config.initial_std}.")


@law("entropy bonus")
def entropy_bonus(run: Recording) -> None:
    """The loss falls by `entropy_weight` times the policy's entropy."""
    next(rounds(run))
    expect_weighted(run, "entropy_weight", network(run, 0), 1, sign=-1)
