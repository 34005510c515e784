"""TRPO. Its laws are about the weights before and after a step, and use an explicit Fisher matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import kl_divergence
from torch.nn.utils import parameters_to_vector

from ..recording import Moment, Recording, Scenario
from . import Broken, law
from ._feed_forward import acts, first_noise, learns_legal_policy, rounds, samples
from ._networks import BASE, learning_rate, learns, network
from ._on_policy import expect_policy_gradient
from ._shared import with_masks
from .ppo import batches, critic


@dataclass
class Update:
    """One step of the policy, with its rollout's inputs."""

    run: Recording
    before: Moment
    after: Moment
    inputs: tuple  # States, actions, and perhaps masks.
    pulls: Tensor  # The gradient of the surrogate by each log π(a|s).

    def policy(self, moment: Moment) -> Any:
        return getattr(self.run.agent_at(moment), network(self.run, 0))

    def weights(self, moment: Moment) -> Tensor:
        return parameters_to_vector(self.policy(moment).parameters()).detach().double()

    def distribution(self, moment: Moment) -> Any:
        return self.policy(moment).distribution(self.inputs[0], *self.inputs[2:])

    @torch.no_grad()
    def kl(self) -> float:
        return kl_divergence(self.distribution(self.before), self.distribution(self.after)).mean().item()

    def full_step(self) -> Tensor:
        with torch.no_grad():
            old = self.distribution(self.before)
        policy, config = self.policy(self.before), self.run.config
        weights = list(policy.parameters())

        def gradient(number: Tensor) -> Tensor:
            return torch.cat(
                [each.flatten() for each in torch.autograd.grad(number, weights, create_graph=True)]
            )

        slope = gradient(self.pulls @ policy(*self.inputs)[0]).detach().double()
        rows = gradient(kl_divergence(old, self.distribution(self.before)).mean())
        fisher = torch.stack([gradient(row).detach() for row in rows]).double()
        direction = torch.linalg.solve(fisher + config.damping * torch.eye(len(fisher)), slope)
        return direction * (2 * config.max_kl / (direction @ slope)).sqrt()


def policy_updates(run: Recording) -> Iterator[Update]:
    for _, (call, *_) in rounds(run):
        after = run.steps[call.clock].moment if call.clock < len(run.steps) else run.last
        yield Update(run, call.moment, after, call.inputs, call.gradients[0] * _sign(run))


def _sign(run: Recording) -> int:
    """The gradient may be taken of the surrogate, or of its negative as a loss."""
    first = batches(run, first=True)[0]
    return 1 if first.pulls @ (first.advantages[0] - first.advantages[0].mean()) < 0 else -1


@law("advantage")
def advantage(run: Recording) -> None:
    """The surrogate's gradient reinforces each action in proportion to its advantage Aₜ = δₜ + γλ·Aₜ₊₁. The
    sum never crosses an episode's end. δₜ leaves out V(s′) only if it terminated."""
    found = batches(run, first=True)
    for batch in found:
        batch.pulls = -_sign(run) * batch.pulls
    expect_policy_gradient(found)


@law("natural gradient")
def natural_gradient(run: Recording) -> None:
    """The weights move along x = (F + damping·I)⁻¹·g. The step is √(2δ / xᵀg)·x times a power of `shrink`."""
    shares = []
    for update in policy_updates(run):
        full, step = update.full_step(), update.weights(update.after) - update.weights(update.before)
        if not step.any():
            continue
        if (cosine := torch.cosine_similarity(step, full, dim=0).item()) < 0.999:
            raise Broken(
                f"The cosine between a step and the natural gradient is {cosine:.3f}, and should be 1."
            )
        shares.append((step.norm() / full.norm()).item())
        if not np.isclose(shares[-1], run.config.shrink ** np.arange(run.config.backtracks), rtol=0.02).any():
            raise Broken(f"A step is {shares[-1]:.3g} times the full one, and shrink is {run.config.shrink}.")
    if not shares:
        raise Broken("The line search rejects every step.")
    if max(shares) < 0.98 and run.config.damping >= 0.1:
        raise Broken(
            f"No step is more than {max(shares):.2f} of the full one, which damping makes short enough."
        )


@law("trust region")
def trust_region(run: Recording) -> None:
    """After each step, the mean KL(π_old ‖ π) is at most δ, and the surrogate has not fallen."""
    for update in policy_updates(run):
        if (kl := update.kl()) > 1.001 * run.config.max_kl:
            raise Broken(f"A step has the KL divergence {kl:.4g}, and max_kl is {run.config.max_kl}.")
        with torch.no_grad():
            old, new = (update.policy(moment)(*update.inputs)[0] for moment in (update.before, update.after))
        if (gain := (update.pulls @ (new - old).expm1()).item()) < -1e-6:
            raise Broken(f"A step lowers the surrogate by {-gain:.3g}.")


_BASE = BASE | {"steps": 144, "n_envs": 3, "rollout_steps": 16, "epochs": 2, "batch_size": 24, "hidden": (3,)}
_BASE |= {"gae_lambda": 0.6, "initial_std": 0.6, "max_kl": 0.02, "cg_iterations": 30, "damping": 0.2}
_BASE |= {"backtracks": 10, "shrink": 0.7}
_LAWS = (learns, advantage, natural_gradient, trust_region, critic, samples, acts)
SCENARIOS = [
    Scenario("discrete actions", _BASE, (*_LAWS, learning_rate)),
    Scenario("continuous actions", _BASE, (*_LAWS, first_noise), continuous=True),
    Scenario(
        "steps that overshoot", _BASE | {"max_kl": 0.5, "damping": 0.01}, (trust_region,), continuous=True
    ),
    Scenario(
        "a line search that gives up",
        _BASE | {"max_kl": 0.5, "damping": 0.01, "backtracks": 1},
        (trust_region, acts),
        continuous=True,
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[0], advantage, natural_gradient, learns_legal_policy))
