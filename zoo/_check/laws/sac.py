"""SAC."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal

from ..probe import ACTION_SIZE, Step
from ..recording import Call, Moment, Recording, Scenario
from . import Broken, Untestable, law
from ._critics import (
    CRITICS,
    actor_updates,
    arguments,
    by_member,
    critics,
    expect_actor_climbs,
    expect_critic_target,
    expect_policy,
    expect_warm_up,
    replays,
)
from ._networks import learning_rate, learns, network, next_states_of, output, states_of
from ._off_policy import expect_target_follows
from ._shared import ROUNDING

_INSIDE = 0.98  # Closer to a bound, an action does not show precisely which number went into the tanh.


def noise_of(outputs: Tensor, actions: Tensor) -> Tensor:
    """The ε of a = tanh(μ + σ·ε)."""
    mean, log_std = outputs.chunk(2, dim=-1)
    return (actions.clamp(-0.999999, 0.999999).atanh() - mean) / log_std.clamp(-20, 2).exp()


def drawn(outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """The action, and its log-probability."""
    mean, log_std = outputs.chunk(2, dim=-1)
    normal = Normal(mean, log_std.clamp(-20, 2).exp())
    before = normal.loc + normal.scale * noise
    return before.tanh(), (normal.log_prob(before) - (1 - before.tanh().square() + 1e-9).log()).sum(-1)


def is_standard(noise: Tensor) -> bool:
    """With room for the draws that the tanh has flattened."""
    return bool(abs(noise.mean()) < 0.25 and 0.8 < noise.std() < 1.2)


def noises(run: Recording) -> tuple[Tensor, Tensor]:
    """ε in the actions that were played, and in those of the actor's updates."""
    actor, steps = network(run, 0), expect_warm_up(run)
    outputs = torch.cat([output(run, step.moment, actor, step.state[None]) for step in steps])
    played = noise_of(outputs, torch.tensor(np.array([step.action for step in steps])))
    learned = torch.cat(
        [noise_of(call.outputs[0], arguments(judges[0])[1]) for call, judges in actor_updates(run)]
    )
    if not is_standard(learned) and 0.8 < played.std() / learned.std() < 1.25 and abs(learned.mean()) < 0.25:
        raise Untestable("the actor's outputs are not μ and log σ")
    return played, learned


def temperature(run: Recording, moment: Moment) -> float:
    if not getattr(run.config, "learn_temperature", True):
        return run.config.temperature
    agent = run.agent_at(moment)
    scalars = [
        each
        for each in vars(agent).values()
        if isinstance(each, Tensor) and each.requires_grad and each.numel() == 1
    ]
    if len(scalars) != 1:
        raise Untestable("no attribute of the agent is clearly log α")
    return scalars[0].exp().item()


@law("sampling")
def samples(run: Recording) -> None:
    """Actions are random before `learning_starts`. After it, and in updates, they are tanh(μ + σ·ε) with a
    standard normal ε."""
    for where, noise in zip(("played actions", "actor's updates"), noises(run), strict=True):
        if not is_standard(noise):
            raise Broken(
                f"In the {where}, ε has mean {noise.mean():.2f} and standard deviation {noise.std():.2f}."
            )


@law("target")
def target(run: Recording) -> None:
    """Each critic moves towards r + γ·(min Q′ᵢ(s′, a′) − α·log π(a′|s′)), or towards r if the episode
    terminated. a′ is drawn from the policy, and log π has the correction for the tanh."""
    noises(run)
    seen = []

    def bonus(call: Call, steps: list[Step], actions: Tensor) -> Any:
        outputs = output(run, call.moment, network(run, 0), next_states_of(steps))
        seen.append(noise_of(outputs, actions))
        entropy = -drawn(outputs, seen[-1])[1]
        return (
            (temperature(run, call.moment) * entropy).where(actions.abs().amax(1) < _INSIDE, np.nan).numpy()
        )

    expect_critic_target(run, bonus)
    if not is_standard(torch.cat(seen)):
        raise Broken("The next actions are not drawn from the policy in the next states.")


@law("actor")
def actor(run: Recording) -> None:
    """The actor's update raises Q(s, a) − α·log π(a|s), and its gradient flows through the action."""
    noises(run)
    expect_actor_climbs(run)
    expect_soft_actor(run, lambda moment: temperature(run, moment))


def expect_soft_actor(run: Recording, alpha: Callable[[Moment], float]) -> None:
    for call, judges in actor_updates(run):
        actions, outputs = arguments(judges[0])[1], call.outputs[0].clone().requires_grad_()
        action, log_prob = drawn(outputs, noise_of(call.outputs[0], actions))
        pull = sum(
            gradient[:, -ACTION_SIZE:]
            for judge in judges
            for gradient in [judge.input_gradients[max(judge.input_gradients)]]
        )
        weight = -sum(by_member(judge.gradients, len(actions)).sum(0) for judge in judges)
        loss = (pull * action).sum() + (alpha(call.moment) * torch.as_tensor(weight) * log_prob).sum()
        inside = actions.abs().amax(1) < _INSIDE
        expected, found = torch.autograd.grad(loss, outputs)[0][inside], call.gradients[0][inside]
        if (found - expected).norm() > 0.03 * expected.norm():
            row = (found - expected).norm(dim=1).argmax()
            raise Broken(
                f"The gradient at the actor's outputs is {found[row].numpy().round(4)}, and should be "
                f"{expected[row].numpy().round(4)}."
            )


@law("temperature")
def temperature_moves(run: Recording) -> None:
    """α starts at its setting. It falls while the policy's entropy is above the target, and else rises."""
    noises(run)
    first = temperature(run, run.as_built)
    if abs(first - run.config.temperature) > ROUNDING:
        raise Broken(f"α starts at {first:.3g}, and the setting is {run.config.temperature}.")
    steps = run.config.learning_starts + 10
    outputs = output(run, run.first, network(run, 0), states_of(run.steps[:steps])).repeat(30, 1)
    noise = torch.randn(len(outputs), ACTION_SIZE, generator=torch.Generator().manual_seed(0))
    action, log_prob = drawn(outputs, noise)
    exact, slope = -log_prob.mean().item(), 1 - action.square()
    # The 1e-6 that implementations add to the slope of tanh raises the entropy of a saturated policy.
    padded = exact + ((slope + 1e-6) / (slope + 1e-9)).log().sum(-1).mean().item()
    for entropy, gap in ((exact, -0.3), (padded, 0.3)):
        short = run.again(target_entropy=(entropy + gap) / ACTION_SIZE, steps=steps, batch_size=512, lr=1e-4)
        last = temperature(short, short.last)
        if (last - first) * gap <= 0:
            raise Broken(
                f"The entropy is {entropy:.2f} and its target is {entropy + gap:.2f}, "
                f"but α goes from {first:.5f} to {last:.5f}."
            )


@law("target networks")
def target_networks(run: Recording) -> None:
    """Each target critic moves a share τ of the way towards its critic."""
    for name in critics(run):
        expect_target_follows(run, name)


@law("policy")
def policy(run: Recording) -> None:
    """`act` gives tanh(μ). `value` gives the first, the mean or the lowest critic's value of that action."""
    expect_policy(run, lambda outputs: outputs[:, :ACTION_SIZE].tanh())


_BASE = CRITICS | {"lr": 0.003, "temperature": 0.4}
SCENARIOS = [
    Scenario(
        "a learned temperature",
        _BASE | {"learn_temperature": True},
        (learns, samples, target, actor, temperature_moves, target_networks, replays, policy, learning_rate),
        continuous=True,
    ),
    Scenario("a fixed temperature", _BASE | {"learn_temperature": False}, (target, actor), continuous=True),
]
