"""REINFORCE (Williams 1992), with a learned baseline as a switch. Equation numbers are Sutton and Barto's."""

from typing import Any

import numpy as np
from torch import Tensor

from common.env import Env
from common.networks import MLP, choose_device, predict
from common.optim import Adam
from common.policies import make_policy
from common.shapes import same_shape

from .config import Config


def discounted_returns(rewards: list[float], gamma: float, last_value: float = 0.0) -> list[float]:
    """Takes an episode's rewards, and gives the return from each step: Gₜ = rₜ + γ·Gₜ₊₁.

    `last_value` stands for the return after the last step: 0, or an estimate if the episode was truncated.
    """
    returns, following = [], last_value
    for reward in reversed(rewards):
        following = reward + gamma * following
        returns.append(following)
    return returns[::-1]


def continued_return(rewards: list[float], gamma: float) -> float:
    """Takes an episode's rewards. Gives r̄/(1 − γ), the return of going on for ever at their mean r̄.

    It estimates the return after a truncation where there is no baseline.
    With γ = 1 it would be infinite, so it is 0.
    """
    return sum(rewards) / len(rewards) / (1 - gamma) if gamma < 1 else 0.0


def policy_loss(log_probs: Tensor, advantages: Tensor) -> Tensor:
    """Takes log π(aₜ|sₜ) and Aₜ = Gₜ − b(sₜ) for each step. Gives −mean Aₜ·log π(aₜ|sₜ). Equation 13.11."""
    same_shape(log_probs, advantages)
    return -(log_probs * advantages).mean()


class Agent:
    MODEL = ("policy", "baseline")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states = env.observation_space
        self.policy = make_policy(states, config.hidden, env.action_space, config.initial_std).to(self.device)
        self.baseline = MLP(states, config.hidden, 1).to(self.device)
        self.policy_optimizer = Adam(self.policy.parameters(), config.lr)
        self.baseline_optimizer = Adam(self.baseline.parameters(), config.baseline_lr)

    def act(self, state: np.ndarray) -> Any:
        """Gives the state's most likely action."""
        return self.policy.most_likely(state)

    def value(self, state: np.ndarray) -> float | None:
        """Gives the baseline's estimate of V(s), or None where there is no baseline."""
        return float(predict(self.baseline, state)[0]) if self.config.baseline else None

    def action_probabilities(self, state: np.ndarray) -> np.ndarray | None:
        """Gives π(·|s), or None for continuous actions."""
        return self.policy.probabilities(state)

    def explore(self, state: np.ndarray) -> Any:
        """Gives an action drawn from π(·|s)."""
        return self.policy.sample(state, self.rng)

    def learn(self, states: Tensor, actions: Tensor, returns: Tensor) -> dict[str, Tensor]:
        """Takes an episode, a step in each row. Updates the baseline and the policy, and gives the losses."""
        log = {}
        advantages = returns
        if self.config.baseline:
            errors = returns - self.baseline(states)[:, 0]
            advantages = errors.detach()  # The policy's loss must not move the baseline.
            log["baseline_loss"] = errors.square().mean()
            self.baseline_optimizer.zero_grad()
            log["baseline_loss"].backward()
            self.baseline_optimizer.step()

        log_probs, entropy = self.policy(states, actions)
        log |= {"policy_loss": policy_loss(log_probs, advantages), "entropy": entropy.mean()}
        self.policy_optimizer.zero_grad()
        (log["policy_loss"] - self.config.entropy_weight * log["entropy"]).backward()
        self.policy_optimizer.step()
        return log
