"""GAIL. MODEL names the policy, the critic and the discriminator, in that order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import logsigmoid, softplus

from ..probe import N_ACTIONS, STATE_SIZE, Step
from ..recording import Call, Recording, Scenario
from . import Broken, OtherAim, Untestable, law
from ._feed_forward import acts, entropy_bonus, first_noise, learns_legal_policy, rounds, rows_of, samples
from ._gradients import expect_proportional
from ._imitation import ignores_rewards, label_of, rows_among, seen_as
from ._networks import (
    BASE,
    expect_learning_rates,
    learns,
    network,
    next_states_of,
    output,
    states_of,
    updates,
)
from ._on_policy import Samples, expect_policy_gradient, gae
from ._shared import ROUNDING, expect_towards, with_masks


def encoded(run: Recording, actions: list[Any]) -> np.ndarray:
    return (np.array(actions) if run.scenario.continuous else np.eye(N_ACTIONS)[actions]).astype(np.float32)


# Of the logit of "it is the expert's": −log(1 − D), log D, and their sum as in AIRL.
_REWARDS: tuple[Any, ...] = (softplus, logsigmoid, torch.positive)


def experts_side(run: Recording) -> int:
    """1 if a high logit means the expert, as here, and −1 if it means the learner, as in the paper."""
    call = updates(run, network(run, 2))[0]
    is_expert = rows_among(run, call, run.recorded + run.steps[: call.clock])[0].moment is None
    return 1 if (call.gradients[0].flatten()[0] < 0) == is_expert else -1


def for_some_reward(test: Callable[[Any], None]) -> None:
    faults = []
    for reward in _REWARDS:
        try:
            test(reward)
        except Broken as fault:
            faults.append(fault)
            continue
        if faults:
            raise OtherAim(
                "Its reward is log D, or log D − log(1 − D), which values staying alive otherwise."
            )
        return
    raise faults[0]


def targets(
    run: Recording, rollout: list[Step], first: Call, reward_of: Any
) -> tuple[dict[Step, float], np.ndarray]:
    """The advantages for the discriminator's reward, and V(s), just before the policy's first update."""
    seen = seen_as(run, first.moment)
    states, next_states = seen(states_of(rollout)), seen(next_states_of(rollout))
    pairs = np.hstack([states, encoded(run, [step.action for step in rollout])])
    rewards = (
        reward_of(experts_side(run) * output(run, first.moment, network(run, 2), pairs)).flatten().tolist()
    )
    values, next_values = (
        output(run, first.moment, network(run, 1), each).flatten().numpy() for each in (states, next_states)
    )
    paid = {step: replace(step, reward=reward) for step, reward in zip(rollout, rewards, strict=True)}
    for step in paid.values():
        step.following = paid.get(step.following)  # type: ignore[arg-type]
    advantages = gae(run, list(paid.values()), values, next_values, run.config.gae_lambda)
    return {step: advantages[paid[step]] for step in rollout}, values


def batches(run: Recording, reward_of: Any) -> Iterator[Samples]:
    for rollout, calls in rounds(run):
        advantages, _ = targets(run, rollout, calls[0], reward_of)
        mean = np.mean(list(advantages.values()))
        for call in calls:
            steps = rows_of(run, call, rollout)
            own = np.array([advantages[step] for step in steps])
            ratios = (call.outputs[0] - output(run, calls[0].moment, call.network, *call.inputs)[0]).exp()
            yield Samples(
                steps, -call.gradients[0].numpy(), [own, own - mean], ratios.numpy(), run.config.clip
            )


@law("discriminator")
def discriminator(run: Recording) -> None:
    """The discriminator has the gradient of the cross-entropy, with one label for the expert's states and
    actions, and the other for those of the learner."""
    kinds = set()
    for call in updates(run, network(run, 2)):
        steps = rows_among(run, call, run.recorded + run.steps[: call.clock])
        is_expert = [step.moment is None for step in steps]  # A recorded step has no moment of the agent.
        actions = [label_of(run, step) if step.moment is None else step.action for step in steps]
        if not np.allclose(call.inputs[0][:, STATE_SIZE:], encoded(run, actions), atol=ROUNDING):
            raise Broken("It sees a state with another action than the one that was chosen there.")
        expected = (
            call.outputs[0].flatten().sigmoid() - (torch.tensor(is_expert) == (experts_side(run) > 0)).float()
        )
        expect_proportional("the discriminator's logits", call.gradients[0], expected)
        kinds |= set(is_expert)
    if len(kinds) < 2:
        raise Broken(f"It learns only from the {'expert' if kinds.pop() else 'learner'}'s steps.")


@law("advantage")
def advantage(run: Recording) -> None:
    """The policy takes PPO's clipped steps, with advantages of a reward that is higher where the
    discriminator takes a step for the expert's, such as −log(1 − D(s, a))."""
    for_some_reward(lambda reward_of: expect_policy_gradient(list(batches(run, reward_of))))


@law("critic's target")
def critic(run: Recording) -> None:
    """V(s) moves towards V_old(s) + A."""
    for_some_reward(partial(_expect_critic, run))


def _expect_critic(run: Recording, reward_of: Any) -> None:
    rows: list[tuple] = []
    for rollout, (first, *_) in rounds(run):
        advantages, values = targets(run, rollout, first, reward_of)
        wanted = {step: value + advantages[step] for step, value in zip(rollout, values, strict=True)}
        call = next((each for each in updates(run, network(run, 1)) if each.clock == first.clock), None)
        if call is None:
            raise Untestable("the critic does not learn after each rollout")
        steps = rows_of(run, call, rollout)
        estimates, moves = call.outputs[0].flatten().numpy(), -call.gradients[0].flatten().numpy()
        rows += zip(steps, estimates, [wanted[step] for step in steps], moves, strict=True)
    expect_towards("V(s)", *zip(*rows, strict=True))


@law("learning rate")
def learning_rate(run: Recording) -> None:
    """The policy's learning rate falls as `lr_decay` says. The discriminator has its own."""
    expect_learning_rates(run, run.config.discriminator_lr)


_BASE = BASE | {"steps": 144, "n_envs": 3, "rollout_steps": 16, "epochs": 2, "batch_size": 24, "clip": 0.1}
_BASE |= {"gae_lambda": 0.6, "initial_std": 0.6, "entropy_weight": 0.0, "expert_episodes": 8, "noise": 0.3}
_BASE |= {"discriminator_steps": 2, "discriminator_lr": 0.02}
_LAWS = (learns, discriminator, advantage, critic, samples, acts)
SCENARIOS = [
    Scenario("discrete actions", _BASE, (*_LAWS, ignores_rewards, learning_rate)),
    Scenario("continuous actions", _BASE, (*_LAWS, first_noise), continuous=True),
    Scenario("an entropy bonus", _BASE | {"entropy_weight": 0.1, "steps": 1}, (entropy_bonus,)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], advantage, learns_legal_policy))
