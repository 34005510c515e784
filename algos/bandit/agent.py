"""Multi-armed bandits. Equation numbers are Sutton and Barto's (2018).

The last axis of each array is the arms. Any axes before it are separate bandits, played at once.
"""

from typing import Any

import numpy as np

from common.env import Env
from common.masks import Mask, masked

from .config import Config


def best_arm(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The arm with the highest score. Ties are broken at random."""
    best = scores == scores.max(-1, keepdims=True)
    return np.where(best, rng.random(scores.shape), -1).argmax(-1)


def epsilon_greedy_scores(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """Q(a), or with probability ε the same score for every arm, which makes the choice random."""
    return np.where(rng.random((*q.shape[:-1], 1)) < epsilon, 0.0, q)


def ucb_scores(q: np.ndarray, counts: np.ndarray, weight: float) -> np.ndarray:
    """Q(a) + c·√(ln t / N(a)) at the t-th pull. Untried arms come first. Equation 2.10."""
    t = counts.sum(-1, keepdims=True) + 1
    return np.where(counts > 0, q + weight * np.sqrt(np.log(t) / counts.clip(1e-12)), np.inf)


def thompson_scores(q: np.ndarray, counts: np.ndarray, std: float, rng: np.random.Generator) -> np.ndarray:
    """A draw from N(Q(a), σ²/N(a)), each mean's posterior under a flat prior. Untried arms come first."""
    return np.where(counts > 0, rng.normal(q, std / np.sqrt(counts.clip(1e-12))), np.inf)


def softmax(preferences: np.ndarray) -> np.ndarray:
    """π(a) = exp H(a) / Σ exp H(b). Equation 2.11."""
    weights = np.exp(preferences - preferences.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def preference_gradient(probabilities: np.ndarray, arm: Any, advantage: Any) -> np.ndarray:
    """(R − R̄)·∇ln π(A), which is (R − R̄)·(1[a = A] − π(a)) for each arm a. Equation 2.12."""
    pulled = np.arange(probabilities.shape[-1]) == np.expand_dims(arm, -1)
    return np.expand_dims(advantage, -1) * (pulled - probabilities)


def updated_estimate(estimate: Any, reward: Any, step_size: Any) -> Any:
    """Q + α·(R − Q). With α = 1/N this is the sample average. Equations 2.3 and 2.5."""
    return estimate + step_size * (reward - estimate)


class Agent:
    """Each state is a bandit of its own. `explore` and `learn` also take an array of different states."""

    MODEL = ("q", "counts", "regret", "preferences")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = np.full((env.observation_space.n, env.action_space.n), config.initial_value)
        self.counts = np.zeros(self.q.shape)
        self.preferences = np.zeros(self.q.shape)
        self.mean_reward = np.zeros(len(self.q))
        self.regret = 0.0

    def act(self, state: int, mask: Mask = None) -> int:
        table = self.preferences if self.config.strategy == "gradient" else self.q
        return int(masked(table[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(self.q[state, self.act(state, mask)])

    def action_values(self, state: int) -> np.ndarray | None:
        return None if self.config.strategy == "gradient" else self.q[state]

    def action_probabilities(self, state: int, mask: Mask = None) -> np.ndarray | None:
        return softmax(masked(self.preferences[state], mask)) if self.config.strategy == "gradient" else None

    def explore(self, state: Any, epsilon: float, mask: Mask = None) -> Any:
        config, q, counts = self.config, self.q[state], self.counts[state]
        match config.strategy:
            case "epsilon_greedy":
                scores = epsilon_greedy_scores(q, epsilon, self.rng)
            case "ucb":
                scores = ucb_scores(q, counts, config.ucb_weight)
            case "thompson":
                scores = thompson_scores(q, counts, config.reward_std, self.rng)
            case "gradient":  # With Gumbel noise, each arm wins with its softmax probability.
                scores = self.preferences[state] + self.rng.gumbel(size=q.shape)
        return best_arm(masked(scores, mask), self.rng)

    def learn(self, state: Any, arm: Any, reward: Any, mask: Mask = None) -> None:
        config = self.config
        self.counts[state] *= 1 - config.forgetting
        self.counts[state, arm] += 1
        step_size = 1 / self.counts[state, arm] if config.lr is None else config.lr
        self.q[state, arm] = updated_estimate(self.q[state, arm], reward, step_size)
        if config.strategy == "gradient":
            pulls = self.counts[state].sum(-1)
            self.mean_reward[state] = updated_estimate(self.mean_reward[state], reward, 1 / pulls)
            advantage = reward - self.mean_reward[state] if config.baseline else reward
            gradient = preference_gradient(softmax(masked(self.preferences[state], mask)), arm, advantage)
            self.preferences[state] += (0.1 if config.lr is None else config.lr) * gradient
