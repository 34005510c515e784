"""REINFORCE, with and without a baseline."""

import numpy as np

from ..probe import Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._feed_forward import (
    acts,
    entropy_bonus,
    expect_critic_target,
    first_noise,
    learns_legal_policy,
    rounds,
    rows_of,
    samples,
)
from ._networks import BASE, learning_rate, learns
from ._on_policy import Samples, expect_policy_gradient, gae
from ._shared import ask, with_masks


def returns(run: Recording, steps: list[Step]) -> tuple[list[dict[Step, float]], dict[Step, float]]:
    """The discounted returns, for each usual estimate of what follows a truncation, and the baseline."""
    agent, zeros = run.agent_at(steps[0].moment), np.zeros(len(steps))
    first_value = ask(agent, "value", run.state(steps[0].state))
    has_baseline = first_value is not None
    if has_baseline != getattr(run.config, "baseline", has_baseline):
        raise Broken(f"baseline is {run.config.baseline}, and value gives {first_value}.")
    if has_baseline:
        beyond = [[agent.value(run.state(step.next_state)) * step.done for step in steps]]
    else:
        level = np.mean([step.reward for step in steps]) / (1 - run.config.gamma)
        beyond = [[level * step.done for step in steps], list(zeros)]
    baseline = {step: agent.value(run.state(step.state)) if has_baseline else 0.0 for step in steps}
    return [gae(run, steps, zeros, each, 1.0) for each in beyond], baseline


@law("advantage")
def advantage(run: Recording) -> None:
    """Each action is reinforced in proportion to its discounted return minus the baseline. The return ends
    with the episode. After a truncation, the baseline estimates the rest."""
    batches = []
    for rollout, (call, *_) in rounds(run):
        steps, (alternatives, baseline) = rows_of(run, call, rollout), returns(run, rollout)
        advantages = [np.array([each[step] - baseline[step] for step in steps]) for each in alternatives]
        # The textbook also discounts each step's term by γᵗ.
        advantages += [each * run.config.gamma ** np.arange(len(steps)) for each in advantages]
        batches.append(Samples(steps, -call.gradients[0].numpy(), advantages))
    expect_policy_gradient(batches)


@law("baseline")
def baseline(run: Recording) -> None:
    """V(s) moves towards the discounted return, and the policy's loss does not move it."""
    targets = {step: g for rollout, _ in rounds(run) for step, g in returns(run, rollout)[0][0].items()}
    expect_critic_target(run, [targets])


_BASE = BASE | {"steps": 200, "lr": 0.005, "baseline_lr": 0.01, "baseline": True, "entropy_weight": 0.0}
SCENARIOS = [
    Scenario("a baseline", _BASE, (learns, advantage, baseline, samples, acts, learning_rate)),
    Scenario(
        "no baseline",
        _BASE | {"baseline": False, "steps": 120},
        (advantage, samples, acts, first_noise),
        continuous=True,
    ),
    Scenario("an entropy bonus", _BASE | {"entropy_weight": 0.1, "steps": 30}, (entropy_bonus,)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], advantage, learns_legal_policy))
