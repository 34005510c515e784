"""On-policy first-visit Monte Carlo control: Sutton and Barto (2018), section 5.4."""

import numpy as np

from common.env import Env
from common.masks import Mask, masked, random_action

from .config import Config


def discounted_returns(rewards: list[float], gamma: float, last_value: float = 0.0) -> list[float]:
    """Gₜ = rₜ + γ·Gₜ₊₁, from the end backwards. `last_value` estimates the return after a truncation."""
    returns, following = [], last_value
    for reward in reversed(rewards):
        following = reward + gamma * following
        returns.append(following)
    return returns[::-1]


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator, mask: Mask = None) -> int:
    """Any legal action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return random_action(len(values), mask, rng)
    values = masked(values, mask)
    (best,) = (values == values[values.argmax()]).nonzero()
    return int(best[0] if len(best) == 1 else best[rng.integers(len(best))])


def epsilon_greedy_value(values: np.ndarray, epsilon: float, mask: Mask = None) -> float:
    """V(s) = Σ π(a|s)·Q(s, a) = (1 − ε)·max Q(s, ·) + ε·mean Q(s, ·), where π is the ε-greedy policy."""
    legal = values if mask is None else values[mask]
    return float((1 - epsilon) * legal.max() + epsilon * legal.mean())


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = np.full((env.observation_space.n, env.action_space.n), config.initial_value)
        self.counts = np.zeros(self.q.shape, dtype=int)

    def act(self, state: int, mask: Mask = None) -> int:
        return int(masked(self.q[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(masked(self.q[state], mask).max())

    def action_values(self, state: int) -> np.ndarray:
        return self.q[state]

    def explore(self, state: int, epsilon: float, mask: Mask = None) -> int:
        return epsilon_greedy(self.q[state], epsilon, self.rng, mask)

    def learn(self, visits: list[tuple[int, int]], returns: list[float]) -> float:
        """Averages in the return that followed each pair's first visit. Gives the mean size of the errors."""
        first_returns: dict[tuple[int, int], float] = {}
        for pair, episode_return in zip(visits, returns, strict=True):
            first_returns.setdefault(pair, episode_return)
        total_error = 0.0
        for pair, episode_return in first_returns.items():
            self.counts[pair] += 1
            error = episode_return - self.q[pair]
            self.q[pair] += max(1 / self.counts[pair], self.config.lr) * error
            total_error += abs(error)
        return total_error / len(first_returns)
