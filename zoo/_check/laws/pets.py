"""PETS."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..probe import STATE_SIZE, Step
from ..recording import Call, Recording, Scenario
from . import Broken, Untestable, law
from ._models import MODELS, fits, fits_on_time, uses
from ._networks import learns
from ._shared import ROUNDING


class Round(NamedTuple):
    """One round of the search: a call of the model for each step of the plans."""

    calls: list[Call]

    @property
    def plans(self) -> Tensor:
        """With the axes (step, plan)."""
        return torch.stack([call.inputs[1][0] for call in self.calls])

    def elites(self, run: Recording) -> Tensor:
        """By their expected returns."""
        total, weight = torch.zeros(()), torch.ones(())
        for call in self.calls:
            mean, _, end_logit = call.outputs
            total, weight = (
                total + weight * mean[..., -1],
                weight * run.config.gamma * (1 - end_logit.sigmoid()),
            )
        return self.plans[:, total.mean(0).topk(run.config.elites).indices]


def searches(run: Recording) -> Iterator[tuple[Step, list[Round]]]:
    config, calls = run.config, uses(run)
    for step in run.steps:
        own = [call for call in calls if call.clock == step.index]
        if bool(own) != (step.index >= config.learning_starts):
            raise Broken(f"Planning does not begin at learning_starts: see step {step.index}.")
        if own and (len(own) != config.plan_rounds * config.horizon or own[0].inputs[1].ndim != 3):
            raise Untestable("the search does not call the whole ensemble once for each step of each round")
        if own:
            yield step, [Round(own[t : t + config.horizon]) for t in range(0, len(own), config.horizon)]


@law("trajectory sampling")
def propagates(run: Recording) -> None:
    """Each trajectory starts in the real state. Its next state is s + μ + σ·ε, with a standard normal ε."""
    noises = []
    for step, rounds in searches(run):
        for each in rounds:
            if not np.allclose(each.calls[0].inputs[0], step.state, atol=ROUNDING):
                raise Broken("A plan starts from another state than the real one.")
            for call, following in pairwise(each.calls):
                mean, log_std = (output[..., :STATE_SIZE] for output in call.outputs[:2])
                noises.append((following.inputs[0] - call.inputs[0] - mean) / log_std.exp())
    noise = torch.cat(noises)
    if not (abs(noise.mean()) < 0.1 and 0.9 < noise.std() < 1.1):
        raise Broken(f"ε has mean {noise.mean():.2f} and standard deviation {noise.std():.2f}.")


def expect_drawn_around(what: str, plans: list[Tensor], means: list[Tensor], stds: list[Tensor]) -> None:
    """Plans are clipped to the bounds, so only coordinates that are far from those count."""
    plan, mean, std = torch.cat(plans), torch.cat(means)[:, None], torch.cat(stds)[:, None]
    noise = ((plan - mean) / std)[(mean.abs() + 3 * std < 1).expand_as(plan)]
    if plan.abs().max() > 1 + ROUNDING:
        raise Broken(f"A plan has an action of size {plan.abs().max():.2f}, beyond the bounds.")
    if not (abs(noise.mean()) < 0.1 and 0.85 < noise.std() < 1.25):
        raise Broken(
            f"Around {what}, the plans are {noise.mean():.2f} ± {noise.std():.2f} standard deviations."
        )


@law("cross-entropy method")
def searches_well(run: Recording) -> None:
    """A plan's return is its discounted rewards, each weighted by the chance that the episode still runs. The
    next round draws around the best `elites` plans, and the last elites' mean gives the action."""
    plans, means, stds = [], [], []
    for step, rounds in searches(run):
        for before, after in pairwise(rounds):
            plans.append(after.plans)
            means.append(before.elites(run).mean(1))
            stds.append(before.elites(run).std(1, correction=0))
        best = rounds[-1].elites(run).mean(1)[0].numpy()
        if not np.allclose(step.action, best, atol=ROUNDING):
            raise Broken(
                f"The elites' mean begins with {best.round(3)}, and {step.action.round(3)} is played."
            )
    expect_drawn_around("the last round's elites", plans, means, stds)


@law("warm start")
def starts_warm(run: Recording) -> None:
    """A search starts from the rest of the last step's plan, and from zeros at the start of an episode."""
    plans, means = [], []
    last: dict[Step | None, Tensor] = {}
    for step, rounds in searches(run):
        zeros = torch.zeros_like(rounds[0].plans[:, 0])
        plans.append(rounds[0].plans)
        means.append(torch.cat([last.get(step.previous, zeros)[1:], zeros[:1]]))
        last[step] = rounds[-1].elites(run).mean(1)
    expect_drawn_around(
        "that plan", plans, means, [torch.full_like(each, run.config.plan_std) for each in means]
    )


@law("held actions")
def holds(run: Recording) -> None:
    """Each action of a plan is held for `action_repeat` steps, in the model and in the environment."""
    config, calls = run.config, uses(run)
    held = torch.stack([call.inputs[1] for call in calls]).unflatten(0, (-1, config.action_repeat))
    if not held.equal(held[:, :1].expand_as(held)):
        raise Broken("A plan changes its action within a hold.")
    searched = {call.clock for call in calls}
    for step in run.steps:
        if step.so_far()[0].index >= config.learning_starts:
            holding = (len(step.so_far()) - 1) % config.action_repeat > 0
            repeats = step.previous is not None and np.array_equal(step.action, step.previous.action)
            if (step.index in searched) == holding or repeats != holding:
                raise Broken(f"Step {len(step.so_far())} of an episode does not fit action_repeat.")


_BASE = MODELS | {
    "steps": 65,
    "horizon": 3,
    "candidates": 30,
    "elites": 4,
    "plan_rounds": 2,
    "plan_std": 0.15,
}
_BASE |= {"action_repeat": 1}
SCENARIOS = [
    Scenario("held actions", _BASE | {"action_repeat": 2}, (holds,), continuous=True),
    Scenario(
        "a short horizon",
        _BASE,
        (learns, fits, fits_on_time, propagates, searches_well, starts_warm),
        continuous=True,
    ),
]
SCENARIOS.append(
    Scenario(
        "its own units",
        SCENARIOS[0].settings | {"normalize_observations": True},
        (fits_on_time,),
        continuous=True,
    )
)
