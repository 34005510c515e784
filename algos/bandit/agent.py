"""Multi-armed bandits. Equation numbers are Sutton and Barto's (2018).

The last axis of each array is the arms. Any axes before it are separate bandits, played at once.
"""

from typing import Any

import numpy as np

from common.actions import action_head
from common.env import Env
from common.tables import q_table

from .config import Config


def best_arm(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gives the arm with the highest score. Ties are broken at random."""
    best = scores == scores.max(-1, keepdims=True)
    return np.where(best, rng.random(scores.shape), -1).argmax(-1)


def epsilon_greedy_scores(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """Gives Q(a), or with probability ε the score 0 for every arm, which makes the choice random."""
    return np.where(rng.random((*q.shape[:-1], 1)) < epsilon, 0.0, q)


def ucb_scores(q: np.ndarray, counts: np.ndarray, weight: float) -> np.ndarray:
    """Gives Q(a) + c·√(ln t / N(a)) with t = Σ N + 1, or ∞ for an untried arm. Equation 2.10."""
    t = counts.sum(-1, keepdims=True) + 1
    return np.where(counts > 0, q + weight * np.sqrt(np.log(t) / counts.clip(1e-12)), np.inf)


def thompson_scores(q: np.ndarray, counts: np.ndarray, std: float, rng: np.random.Generator) -> np.ndarray:
    """Gives a draw from N(Q(a), σ²/N(a)), the posterior under a flat prior, or ∞ for an untried arm."""
    return np.where(counts > 0, rng.normal(q, std / np.sqrt(counts.clip(1e-12))), np.inf)


def softmax(preferences: np.ndarray) -> np.ndarray:
    """Takes the preferences H, and gives π(a) = exp H(a) / Σ exp H(b). Equation 2.11."""
    weights = np.exp(preferences - preferences.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def preference_gradient(probabilities: np.ndarray, arm: Any, advantage: Any) -> np.ndarray:
    """Takes π, the pulled arm A and R − R̄. Gives (R − R̄)·(1[a = A] − π(a)) for each arm a. Equation 2.12."""
    pulled = np.arange(probabilities.shape[-1]) == np.expand_dims(arm, -1)
    return np.expand_dims(advantage, -1) * (pulled - probabilities)


def updated_estimate(estimate: Any, reward: Any, step_size: Any) -> Any:
    """Gives Q + α·(R − Q). With α = 1/N this is the sample average. Equations 2.3 and 2.5."""
    return estimate + step_size * (reward - estimate)


class Agent:
    """Each state is a bandit of its own. `explore` and `learn` also take an array of different states."""

    MODEL = ("q", "counts", "regret", "preferences")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = q_table(env, config.initial_value)  # A numpy array: q[state, arm].
        self.counts = np.zeros(self.q.shape)  # N
        self.preferences = q_table(env)  # The gradient bandit's H.
        self.mean_reward = np.zeros(len(self.q))  # The gradient bandit's R̄.
        self.head = action_head(env.observation_space)
        self.regret = 0.0

    def act(self, state: int) -> int:
        """Gives the arm with the highest estimate, or the one that the gradient bandit prefers."""
        table = self.preferences if self.config.strategy == "gradient" else self.q
        return int(table[state].argmax())

    def value(self, state: int) -> float:
        """Gives the estimate of the arm that `act` pulls."""
        return float(self.q[state, self.act(state)])

    def action_values(self, state: int) -> np.ndarray | None:
        """Gives the estimates Q, or None for the gradient bandit, which does not choose by them."""
        return None if self.config.strategy == "gradient" else self.q[state]

    def action_probabilities(self, state: int) -> np.ndarray | None:
        """Gives the gradient bandit's π, or None for the other strategies."""
        return softmax(self.preferences[state]) if self.config.strategy == "gradient" else None

    def explore(self, state: Any, epsilon: float) -> Any:
        """Scores the arms by `config.strategy`, passes the scores through `self.head`, and gives the best."""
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
        return best_arm(self.head(scores, state), self.rng)

    def learn(self, state: Any, arm: Any, reward: Any) -> None:
        """Fades the counts by `config.forgetting`, counts the pull, and moves the arm's estimate towards R.

        The step size is `config.lr`, or else 1/N. The gradient bandit also averages R into R̄, and moves H
        along `preference_gradient` by `config.lr`, or else by 0.1. Without its baseline it takes R̄ as 0.
        """
        config = self.config
        self.counts[state] *= 1 - config.forgetting
        self.counts[state, arm] += 1
        step_size = 1 / self.counts[state, arm] if config.lr is None else config.lr
        self.q[state, arm] = updated_estimate(self.q[state, arm], reward, step_size)
        if config.strategy == "gradient":
            pulls = self.counts[state].sum(-1)
            self.mean_reward[state] = updated_estimate(self.mean_reward[state], reward, 1 / pulls)
            advantage = reward - self.mean_reward[state] if config.baseline else reward
            gradient = preference_gradient(softmax(self.preferences[state]), arm, advantage)
            self.preferences[state] += (0.1 if config.lr is None else config.lr) * gradient
