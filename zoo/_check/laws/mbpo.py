"""MBPO. MODEL names the actor, the critics and the model, in that order."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from common.replay import Replay

from ..probe import STATE_SIZE
from ..recording import Call, Recording, Scenario
from . import Broken, Untestable, law
from ._critics import arguments, critic_updates, expect_actor_climbs, expect_warm_up
from ._models import MODELS, fits, fits_on_time, uses
from ._networks import expect_learning_rates, find, learns, network, output, states_of
from ._off_policy import expect_target_follows
from .sac import expect_soft_actor, is_standard, noise_of, policy, target, temperature, temperature_moves


def latest_rollouts(run: Recording) -> Iterator[tuple[Call, np.ndarray]]:
    """Each step of the last round of rollouts, with the rows that it left in a replay buffer."""
    calls = [call for call in uses(run) if call.clock == uses(run)[-1].clock]
    if len(calls) != run.config.rollout_length:
        raise Broken(f"A rollout has {len(calls)} steps, and rollout_length is {run.config.rollout_length}.")
    buffers = [each.state_dict()["rows"] for each in vars(run.agent).values() if isinstance(each, Replay)]
    if not buffers:
        raise Untestable("the agent keeps its transitions in no Replay")
    rows = np.vstack(buffers)
    keys = np.hstack([rows[:, :STATE_SIZE], rows[:, 2 * STATE_SIZE : -3]])
    for call in calls:
        places = find(torch.cat(call.inputs, dim=1), keys)
        if (places < 0).any():
            raise Broken("A state and an action of a model rollout are in no replay buffer.")
        yield call, rows[places]


@law("model rollouts")
def rollouts(run: Recording) -> None:
    """A rollout starts in a real state, plays the policy, and goes on from the predicted state unless that is
    terminal. s′ − s, r and the termination are drawn from a member's prediction."""
    expected: Any = None
    for call, rows in latest_rollouts(run):
        (state, action), (mean, log_std, end_logit) = call.inputs, call.outputs
        if expected is None and (find(state, states_of(run.steps)) < 0).any():
            raise Broken("A rollout starts in a state that is not a real one.")
        if expected is not None and (state.shape != expected.shape or not np.allclose(state, expected)):
            raise Broken(
                "A rollout does not go on from its last predicted state, or goes on after terminating."
            )
        outputs = output(run, run.steps[call.clock - 1].moment, network(run, 0), state)
        if not is_standard(noise_of(outputs, action)):
            raise Broken("The actions of a rollout are not drawn from the policy.")
        next_state, ended = rows[:, STATE_SIZE : 2 * STATE_SIZE], rows[:, -2] > 0
        _expect_from_mixture(
            torch.tensor(np.column_stack([next_state - state.numpy(), rows[:, -3]])), mean, log_std
        )
        chance = end_logit.sigmoid().mean().item()
        if abs(ended.mean() - chance) > 4.5 * (chance * (1 - chance) / len(ended)) ** 0.5:
            raise Broken(f"{ended.mean():.0%} of the steps terminate, and the model predicts {chance:.0%}.")
        expected = next_state[~ended]


def _expect_from_mixture(sample: Tensor, mean: Tensor, log_std: Tensor) -> None:
    """A draw's place in its own distribution is uniform between 0 and 1."""
    places = torch.special.ndtr((sample - mean) / log_std.exp()).mean(0)
    if (places.mean(0) - 0.5).abs().max() > 0.1 or (places.std(0) - 12**-0.5).abs().max() > 0.05:
        raise Broken("The stored rewards and next states are not drawn from the members' Gaussians.")


@law("mixed batches")
def mixes(run: Recording) -> None:
    """After each real step come `gradient_steps` updates. The share `real_share` of a batch is real steps,
    and the rest comes from the model's rollouts."""
    config, calls = run.config, critic_updates(run, network(run, 1))
    clocks = range(config.learning_starts, len(run.steps) + 1)
    if Counter(call.clock for call in calls) != dict.fromkeys(clocks, config.gradient_steps):
        raise Broken(f"It makes {len(calls)} updates in the {len(clocks)} steps from learning_starts on.")
    real = np.hstack([states_of(run.steps), [step.action for step in run.steps]])
    imagined = np.vstack([torch.cat(call.inputs, dim=1) for call in uses(run)])
    for call in calls[::5]:
        rows = torch.cat(arguments(call), dim=1)
        counts = [int((find(rows, known) >= 0).sum()) for known in (real, imagined)]
        if sum(counts) != config.batch_size or abs(counts[0] - config.real_share * config.batch_size) >= 1:
            raise Broken(f"A batch of {len(rows)} has {counts[0]} real steps and {counts[1]} from rollouts.")


@law("sampling")
def explores(run: Recording) -> None:
    """Real actions are random before `learning_starts`, and then drawn from the policy."""
    steps = expect_warm_up(run)
    outputs = torch.cat([output(run, step.moment, network(run, 0), step.state[None]) for step in steps])
    noise = noise_of(outputs, torch.tensor(np.array([step.action for step in steps])))
    if not (abs(noise.mean()) < 0.6 and 0.6 < noise.std() < 1.5):
        raise Broken(
            f"In the played actions, ε has mean {noise.mean():.2f} and standard deviation {noise.std():.2f}."
        )


@law("actor")
def actor(run: Recording) -> None:
    """The actor's update raises min Qᵢ(s, a) − α·log π(a|s), and its gradient flows through the action."""
    expect_actor_climbs(run)
    expect_soft_actor(run, lambda moment: temperature(run, moment))


@law("target networks")
def target_networks(run: Recording) -> None:
    """The target critics move a share τ of the way towards the critics."""
    expect_target_follows(run, network(run, 1))


@law("learning rate")
def learning_rate(run: Recording) -> None:
    """The actor's and the critics' learning rates fall as `lr_decay` says. The model has its own."""
    expect_learning_rates(run, run.config.model_lr)


_BASE = MODELS | {
    "steps": 80,
    "fit_every": 25,
    "lr": 0.003,
    "model_lr": 0.02,
    "model_hidden": (16,),
    "tau": 0.2,
}
_BASE |= {"gradient_steps": 1, "temperature": 0.4, "rollouts": 200, "rollout_length": 2, "real_share": 0.25}
SCENARIOS = [
    Scenario(
        "model rollouts",
        _BASE,
        (learns, fits, fits_on_time, rollouts, mixes, explores, actor, policy),
        continuous=True,
    ),
    Scenario(
        "real steps alone",
        _BASE | {"real_share": 1.0, "rollouts": 10},
        (target, temperature_moves, target_networks, learning_rate),
        continuous=True,
    ),
]
