"""TRPO (Schulman et al. 2015), with generalised advantage estimation (Schulman et al. 2016)."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Distribution, kl_divergence
from torch.nn.utils import parameters_to_vector

from common.env import Env, Rollout
from common.networks import MLP, choose_device, predict, to_tensor
from common.optim import Adam
from common.policies import make_policy
from common.shapes import same_shape

from .config import Config


class Batch(NamedTuple):
    """What the loss needs, one transition a row."""

    state: Tensor
    action: Tensor
    old_log_prob: Tensor
    advantage: Tensor
    value_target: Tensor


def td_target(reward: np.ndarray, next_value: np.ndarray, terminated: np.ndarray, gamma: float) -> np.ndarray:
    """Gives y = r + γ·V(s′) for each step, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def gae(td_errors: np.ndarray, done: np.ndarray, gamma: float, gae_lambda: float) -> np.ndarray:
    """Takes δ by (step, environment). Gives Aₜ = δₜ + γλ·Aₜ₊₁, a sum that stops where an episode is done."""
    same_shape(td_errors, done)
    advantages = td_errors.copy()
    for t in reversed(range(len(td_errors) - 1)):
        advantages[t] += gamma * gae_lambda * advantages[t + 1] * ~done[t]
    return advantages


def surrogate(ratio: Tensor, advantage: Tensor) -> Tensor:
    """Takes ρ = π(a|s) / π_old(a|s) and A for each row. Gives L = mean ρ·A.

    Near π_old, it rises as the return does.
    """
    same_shape(ratio, advantage)
    return (ratio * advantage).mean()


def flat_gradient(number: Tensor, weights: Sequence[Tensor], create_graph: bool = False) -> Tensor:
    """Gives the number's gradient by all the weights, as one vector. The graph is kept for later use.

    With `create_graph` the gradient can be differentiated again.
    """
    parts = torch.autograd.grad(number, weights, retain_graph=True, create_graph=create_graph)
    return torch.cat([part.flatten() for part in parts])


def fisher_product(kl: Tensor, weights: Sequence[Tensor], damping: float) -> Callable[[Tensor], Tensor]:
    """Takes the mean KL at π = π_old. Gives the function v ↦ (F + damping·I)·v.

    The Fisher matrix F is the KL's Hessian there, so F·v = ∇(∇KL · v).
    """
    kl_gradient = flat_gradient(kl, weights, create_graph=True)
    return lambda vector: flat_gradient(kl_gradient @ vector, weights) + damping * vector


def conjugate_gradient(product: Callable[[Tensor], Tensor], target: Tensor, iterations: int) -> Tensor:
    """Takes the function v ↦ F·v. Gives x with F·x ≈ target, after that many iterations from x = 0."""
    x, residual, direction = torch.zeros_like(target), target, target
    for _ in range(iterations):
        squared = residual @ residual
        if squared < 1e-12:
            break
        f_direction = product(direction)
        length = squared / (direction @ f_direction)
        x = x + length * direction
        residual = residual - length * f_direction
        direction = residual + (residual @ residual) / squared * direction
    return x


def full_step(direction: Tensor, product: Callable[[Tensor], Tensor], max_kl: float) -> Tensor:
    """Takes a direction x and v ↦ F·v. Gives √(2δ / xᵀFx)·x, where δ is `max_kl`.

    At that step the KL's quadratic estimate, ½·xᵀFx, reaches δ.
    """
    return direction * (2 * max_kl / (direction @ product(direction) + 1e-20)).sqrt()


@torch.no_grad()
def set_weights(weights: Sequence[Tensor], vector: Tensor) -> None:
    """Copies a flat vector into the weights, in their order."""
    for each, part in zip(weights, vector.split([each.numel() for each in weights]), strict=True):
        each.copy_(part.view_as(each))


def standardize(advantage: Tensor) -> Tensor:
    """Gives the advantages scaled to mean 0 and standard deviation 1. A single sample stays as it is."""
    return (advantage - advantage.mean()) / (advantage.std() + 1e-8) if len(advantage) > 1 else advantage


class Agent:
    MODEL = ("policy", "critic")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states = env.observation_space
        self.policy = make_policy(states, config.hidden, env.action_space, config.initial_std).to(self.device)
        self.critic = MLP(states, config.hidden, 1, "tanh", output_gain=1.0).to(self.device)
        self.optimizer = Adam(self.critic.parameters(), config.lr)  # The policy has none.

    def act(self, state: np.ndarray) -> Any:
        """Gives the state's most likely action."""
        return self.policy.most_likely(state)

    def value(self, state: np.ndarray) -> Any:
        """Gives V(s), for one state or an array of them."""
        return predict(self.critic, state)[..., 0]

    def action_probabilities(self, state: np.ndarray) -> np.ndarray | None:
        """Gives π(·|s), or None for continuous actions."""
        return self.policy.probabilities(state)

    def explore(self, states: np.ndarray) -> np.ndarray:
        """Gives an action drawn from π(·|s) for each of the states."""
        return self.policy.sample(states, self.rng)

    def prepare(self, rollout: Rollout) -> Batch:
        """Gives the rollout's steps as one batch, with all that stays fixed during the epochs."""
        config = self.config
        state, action, next_state = map(np.concatenate, (rollout.state, rollout.action, rollout.next_state))
        value, next_value = (self.value(rows).reshape(rollout.reward.shape) for rows in (state, next_state))
        td_errors = td_target(rollout.reward, next_value, rollout.terminated, config.gamma) - value
        advantage = gae(td_errors, rollout.terminated | rollout.truncated, config.gamma, config.gae_lambda)
        columns = (state, action, advantage.ravel(), (value + advantage).ravel())
        states, actions, advantages, value_targets = (to_tensor(column, self.device) for column in columns)
        with torch.no_grad():
            old_log_probs, _ = self.policy(states, actions)
        return Batch(states, actions, old_log_probs, advantages, value_targets)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        """Gives all rows of the batch once, in random order, `batch_size` at a time."""
        order = to_tensor(self.rng.permutation(len(batch.state)), self.device)
        for rows in order.split(self.config.batch_size):
            yield Batch(*(column.index_select(0, rows) for column in batch))

    def gain_and_kl(self, batch: Batch, old_policy: Distribution) -> tuple[Tensor, Tensor]:
        """Gives the surrogate L of the standardised advantages, and the mean KL(π_old ‖ π)."""
        log_prob, _ = self.policy(batch.state, batch.action)
        gain = surrogate((log_prob - batch.old_log_prob).exp(), standardize(batch.advantage))
        return gain, kl_divergence(old_policy, self.policy.distribution(batch.state)).mean()

    def improve_policy(self, batch: Batch) -> dict[str, Any]:
        """Takes the step of the policy that maximises L on the batch, subject to KL ≤ δ.

        Gives the old policy's entropy, the step's kl, and step_share, its share of the full step. If the line
        search finds no step, the weights stay as they were and both are 0.
        """
        config, weights = self.config, list(self.policy.parameters())
        with torch.no_grad():
            old_policy = self.policy.distribution(batch.state)
            old_weights = parameters_to_vector(weights)
        old_gain, kl = self.gain_and_kl(batch, old_policy)
        product = fisher_product(kl, weights, config.damping)
        direction = conjugate_gradient(product, flat_gradient(old_gain, weights), config.cg_iterations)
        step = full_step(direction, product, config.max_kl)
        log = {"entropy": old_policy.entropy().mean()}

        # The line search. L and the KL were only approximated, so the step shrinks until both really hold.
        for attempt in range(config.backtracks):
            share = config.shrink**attempt
            set_weights(weights, old_weights + share * step)
            with torch.no_grad():
                gain, kl = self.gain_and_kl(batch, old_policy)
            if gain > old_gain and kl <= config.max_kl:
                return log | {"kl": kl, "step_share": share}
        set_weights(weights, old_weights)
        return log | {"kl": 0.0, "step_share": 0.0}

    def fit_critic(self, batch: Batch) -> Tensor:
        """Takes a gradient step on the critic's mean squared error on a minibatch, and gives that loss."""
        loss = torch.nn.functional.mse_loss(self.critic(batch.state)[:, 0], batch.value_target)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss
