"""Laws of the actor-critics with a memory, which use `common.recurrent.ActorCritic`, first in MODEL."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from common.recurrent import Output, model_forward

from ..probe import STATE_SIZE, Step
from ..recording import Call, Moment, Recording
from . import Broken, Untestable, law
from ._networks import find, network, next_states_of, states_of, updates
from ._on_policy import Samples, expect_drawn_from_policy, expect_policy_gradient, expect_weighted, gae, units
from ._shared import ROUNDING, expect_probabilities, expect_towards

_POLICY, _VALUE, _ENTROPY = (Output._fields.index(name) for name in ("policy", "value", "entropy"))


class Played(NamedTuple):
    """The model's inputs and outputs when it chose a step's action."""

    hidden: Tensor
    previous_prob: Tensor
    params: dict[str, Tensor]
    output: Output


def played(run: Recording) -> dict[Step, Played]:
    name, found = network(run, 0), {}
    for step in run.steps:
        for call in reversed(run.calls[max(0, step.calls - 4) : step.calls]):
            if call.network == name and not call.gradients:
                (row,) = find(step.state[None], call.inputs[0]["view"][0].numpy())
                if row >= 0:
                    _, hidden, prob, params, *_ = call.inputs
                    own = {key: weights[row] for key, weights in (params or {}).items()}
                    found[step] = Played(
                        hidden[row], prob[0, row], own, Output(*(each[0, row] for each in call.outputs))
                    )
                    break
        else:
            raise Broken("An action was played without showing the model the state that it was played in.")
    return found


class Round(NamedTuple):
    """One update. The tensors have a row for each step."""

    moment: Moment
    steps: list[Step]
    output: Output
    logit_gradients: Tensor
    value_gradients: Tensor


def rounds(run: Recording) -> Iterator[Round]:
    start = 0
    calls = [
        call
        for call in updates(run, network(run, 0))
        if any(call.gradients[place] is not None for place in (_VALUE, _ENTROPY))
    ]
    if not calls:
        raise Untestable("the loss does not use the model's value")
    for clock, group in groupby(calls, lambda call: call.clock):
        pieces, steps = list(group), run.steps[start:clock]
        states = torch.cat([call.inputs[0]["view"].reshape(-1, STATE_SIZE) for call in pieces])
        rows = find(states_of(steps), states.numpy())
        if (rows < 0).any():
            raise Broken(f"{(rows < 0).sum()} of a rollout's {len(steps)} states do not reach its update.")
        logits, values = (_joined([_gradient(call, place) for call in pieces]) for place in (_POLICY, _VALUE))
        if values[np.setdiff1d(np.arange(len(values)), rows)].any():
            raise Broken("The update learns from rows that are not steps of the rollout, such as padding.")
        output = Output(
            *(_joined(parts)[rows] for parts in zip(*(call.outputs for call in pieces), strict=True))
        )
        yield Round(pieces[0].moment, steps, output, logits[rows], values[rows])
        start = clock


def _gradient(call: Call, place: int) -> Tensor:
    return torch.zeros_like(call.outputs[place]) if call.gradients[place] is None else call.gradients[place]


def _joined(parts: Any) -> Tensor:
    return torch.cat([part.flatten(0, 1) for part in parts])


def forward(run: Recording, moment: Moment, states: np.ndarray, memory: Any = None) -> Output:
    model = getattr(run.agent_at(moment), network(run, 0))
    with torch.no_grad():
        return model_forward(model, {"view": states}, *(memory or model.no_memory(len(states))))


def in_reward_units(run: Recording, moment: Moment, values: Any) -> np.ndarray:
    sample = states_of(run.steps[:4])
    return units(run, moment, list(sample), forward(run, moment, sample).value)(values)


def returns(run: Recording, update: Round) -> np.ndarray:
    moment, steps, output = update.steps[0].moment, update.steps, update.output
    next_values = forward(run, moment, next_states_of(steps), (output.hidden, output.prob)).value
    values, next_values = in_reward_units(run, moment, [output.value, next_values]).reshape(2, -1)
    advantages = gae(run, steps, values, next_values, getattr(run.config, "gae_lambda", 1.0))
    return values + [advantages[step] for step in steps]


@law("memory")
def memory(run: Recording) -> None:
    """Each step gets the memory that the step before it left, and an episode starts with an empty one."""
    found = played(run)
    for step, now in found.items():
        if step.previous:
            before = found[step.previous].output
            if not (
                torch.allclose(now.hidden, before.hidden) and torch.allclose(now.previous_prob, before.prob)
            ):
                raise Broken("Within an episode, the model gets another memory than the step before left.")
        elif now.hidden.any() or now.previous_prob.any():
            raise Broken("An episode starts with the memory of the one before it.")


@law("replay")
def replay(run: Recording) -> None:
    """The update computes the very probabilities with which the actions were chosen."""
    found = played(run)
    for update in rounds(run):
        then = torch.stack([found[step].output.prob for step in update.steps])
        gaps = (update.output.prob - then).abs().amax(1)
        if gaps.max() > ROUNDING:
            row = gaps.argmax()
            raise Broken(
                f"An action was chosen with the probabilities {then[row].numpy().round(3)}, and the update "
                f"computes {update.output.prob[row].numpy().round(3)} for that step."
            )


@law("advantage")
def advantage(run: Recording) -> None:
    """Each action is reinforced in proportion to its discounted return minus V(s). The return ends where the
    episode terminates. At a truncation or the rollout's end, V(s′) estimates the rest."""
    batches = []
    for update in rounds(run):
        chosen = np.arange(len(update.steps)), [step.action for step in update.steps]
        # The gradient of log π(a|s) by the logit of a is 1 − π(a|s).
        pulls = -update.logit_gradients[chosen] / (1 - update.output.prob[chosen])
        values = [
            in_reward_units(run, moment, update.output.value)
            for moment in (update.moment, update.steps[0].moment)
        ]
        targets = returns(run, update)
        batches.append(Samples(update.steps, pulls.numpy(), [targets - each for each in values]))
    expect_policy_gradient(batches)


@law("critic's target")
def critic(run: Recording) -> None:
    """V(s) moves towards the discounted return, and the policy's loss does not move it."""
    rows: list[tuple] = []
    for update in rounds(run):
        values = in_reward_units(run, update.moment, update.output.value)
        rows += zip(update.steps, values, returns(run, update), -update.value_gradients.numpy(), strict=True)
    expect_towards("V(s)", *zip(*rows, strict=True))


@law("sampling")
def samples(run: Recording) -> None:
    """The played actions are drawn from the policy."""
    found = played(run).items()
    expect_drawn_from_policy(
        [now.output.log_prob[step.action] for step, now in found], [now.output.entropy for _, now in found]
    )


@law("policy")
def acts(run: Recording) -> None:
    """`act` gives the most likely action, given the episode's states since `reset`."""
    for first in [step for step in run.steps if not step.previous][:12]:
        agent, carried = run.agent_at(run.first), None
        agent.reset()
        for step in first.onwards():
            output = forward(run, run.first, step.state[None], carried)
            carried = output.hidden, output.prob
            expect_probabilities(agent, run.state(step.state), 0, output.prob[0, 0].item())
            if (action := agent.act(run.state(step.state))) != output.prob.argmax():
                raise Broken(
                    f"The probabilities are {output.prob[0].numpy().round(3)}, and act gives {action}."
                )


@law("entropy bonus")
def entropy_bonus(run: Recording) -> None:
    """The loss falls by `entropy_weight` times the policy's entropy."""
    expect_weighted(run, "entropy_weight", network(run, 0), _ENTROPY, sign=-1)


@law("critic's weight")
def critic_weight(run: Recording) -> None:
    """The critic's loss counts `value_weight` times."""
    expect_weighted(run, "value_weight", network(run, 0), _VALUE)
