"""PQN."""

from collections import Counter

import numpy as np

from common.masks import masked

from ..probe import Step, legal_in
from ..recording import Call, Recording, Scenario
from . import Broken, law
from ._networks import (
    BASE,
    learning_rate,
    learns,
    network,
    next_states_of,
    output,
    states_of,
    steps_of,
    updates,
)
from ._off_policy import expect_q_learning
from ._shared import FALLING_EPSILON, with_masks
from .dqn import acts_greedily, explores


def _rollout(run: Recording, call: Call) -> list[Step]:
    return run.steps[call.clock - run.config.n_envs * run.config.rollout_steps : call.clock]


@law("target")
def target(run: Recording) -> None:
    """Q(s, a) of the played action moves towards Gₜ = rₜ + γ·((1 − λ)·max Q(s′, ·) + λ·Gₜ₊₁), with the values
    from before the updates. Gₜ is rₜ if the episode terminated, and never crosses an episode's end."""
    name, gamma, q_lambda = network(run, 0), run.config.gamma, run.config.q_lambda

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        rollout, returns = _rollout(run, call), {}  # type: ignore[var-annotated]
        if not set(steps) <= set(rollout):
            raise Broken("An update uses steps of an earlier rollout.")
        masks = np.array([legal_in(step.next_state) for step in rollout]) if run.scenario.masks else None
        next_q = output(run, rollout[0].moment, name, run.inputs(next_states_of(rollout)))
        values = masked(next_q.numpy(), masks).max(1)
        for step, value in reversed(list(zip(rollout, values, strict=True))):
            mixture = (1 - q_lambda) * value + q_lambda * returns.get(step.following, value)
            returns[step] = step.reward + gamma * mixture * (not step.terminated)
        return np.array([[returns[step] for step in steps]])

    expect_q_learning(run, name, lambda _, steps: [step.action for step in steps], targets)


@law("epochs")
def epochs(run: Recording) -> None:
    """Each step is learned from once in each epoch."""
    calls = updates(run, network(run, 0))
    uses = Counter(step for call in calls for step in steps_of(run, call, call.inputs[0]))
    if (mean := uses.total() / len(run.steps)) != run.config.epochs or len(uses) < 0.9 * len(run.steps):
        raise Broken(f"{len(uses)} of {len(run.steps)} steps reach an update, {mean:.1f} times on average.")


@law("layer normalisation")
def normalisation(run: Recording) -> None:
    """With `layer_norm`, and only then, the values stay bounded however far a state is from those seen."""
    states = states_of(run.steps[:8])
    far, farther = (
        output(run, run.last, network(run, 0), scale * states).abs().max() for scale in (1e3, 1e5)
    )
    if (farther < 10 * far) != run.config.layer_norm:
        raise Broken(
            f"layer_norm is {run.config.layer_norm}, and for states 100 times as large, the largest value "
            f"goes from {far:.3g} to {farther:.3g}."
        )


_BASE = (
    BASE | FALLING_EPSILON | {"steps": 288, "n_envs": 3, "rollout_steps": 8, "epochs": 2, "batch_size": 12}
)
SCENARIOS = [
    Scenario(
        "Q(λ)",
        _BASE | {"q_lambda": 0.7, "layer_norm": True},
        (learns, target, epochs, normalisation, explores, acts_greedily, learning_rate),
    ),
    Scenario(
        "no layer normalisation", _BASE | {"q_lambda": 0.3, "layer_norm": False}, (target, normalisation)
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[0], target))
