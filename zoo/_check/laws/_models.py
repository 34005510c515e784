"""Laws of the methods that learn a `WorldModel`."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Bernoulli, Normal

from common.world_model import WorldModel

from ..probe import Step
from ..recording import Call, Recording
from . import Broken, Untestable, law
from ._gradients import expect_gradient
from ._networks import BASE, next_states_of, states_of, steps_of, updates
from ._shared import ROUNDING

MODELS = BASE | {"learning_starts": 40, "fit_every": 10, "fit_steps": 3, "members": 2, "batch_size": 16}


def model(run: Recording) -> str:
    names = [name for name, module in run.modules.items() if isinstance(module, WorldModel)]
    if len(names) != 1:
        raise Untestable("the agent does not have exactly one WorldModel")
    return names[0]


def outcomes(steps: list[Step]) -> Tensor:
    changes = next_states_of(steps) - states_of(steps)
    return torch.tensor(np.column_stack([changes, [step.reward for step in steps]])).float()


def uses(run: Recording) -> list[Call]:
    """The calls of the model that are not a part of fitting it."""
    return [call for call in run.calls if call.network == model(run) and not call.learns]


def _expect_likelihood(run: Recording, call: Call) -> None:
    mean, log_std, _ = call.outputs
    steps = steps_of(run, call, call.inputs[0].flatten(0, -2))
    if not np.allclose(call.inputs[1].flatten(0, -2), [step.action for step in steps], atol=ROUNDING):
        raise Broken("The model is given another action than the one that was played in that state.")
    shape = call.inputs[0].shape[:-1]
    target, ended = (
        outcomes(steps).view(*shape, -1),
        torch.tensor([float(s.terminated) for s in steps]).view(shape),
    )
    expect_gradient("the means", call, lambda x: -Normal(x, log_std.exp()).log_prob(target).sum(), 0)
    expect_gradient(
        "the log standard deviations", call, lambda x: -Normal(mean, x.exp()).log_prob(target).sum(), 1
    )
    expect_gradient("the termination's logits", call, lambda x: -Bernoulli(logits=x).log_prob(ended).sum(), 2)


@law("model")
def fits(run: Recording) -> None:
    """The model raises the likelihood of the real s′ − s and r under its Gaussians, and that of the real
    termination. A time limit is no termination."""
    for call in updates(run, model(run)):
        _expect_likelihood(run, call)


@law("fitting")
def fits_on_time(run: Recording) -> None:
    """From `learning_starts` on, the model gets `fit_steps` updates every `fit_every` steps, in the units of
    the data so far."""
    config, calls = run.config, updates(run, model(run))
    found = Counter(call.clock for call in calls)
    clocks = range(config.learning_starts, len(run.steps) + 1, config.fit_every)
    if found != dict.fromkeys(clocks, config.fit_steps):
        raise Broken(f"It has {list(found.values())[:5]} updates at the steps {list(found)[:5]}.")
    units, steps = getattr(run.agent_at(calls[-1].moment), model(run)), run.steps[: calls[-1].clock]
    if not (getattr(config, "normalize_observations", True) or units.input_shift.any()):
        return
    inputs = np.hstack([states_of(steps), [step.action for step in steps]])
    for name, own, samples in (
        ("inputs", units.input_shift, inputs),
        ("outcomes", units.outcome_shift, outcomes(steps)),
    ):
        if not np.allclose(own, samples.mean(0), atol=0.15):
            raise Broken(f"The model's units are not those of the real steps' {name}.")
