"""n-step SARSA. Equation numbers are Sutton and Barto's (2018)."""

from collections.abc import Sequence

import numpy as np

from common.env import Env
from common.masks import Mask, masked, random_action

from .config import Config


def n_step_return(rewards: Sequence[float], last_value: float, gamma: float) -> float:
    """G = r₁ + γ·r₂ + … + γⁿ⁻¹·rₙ + γⁿ·`last_value`, summed from the end backwards. Equation 7.4."""
    total = last_value
    for reward in reversed(rewards):
        total = reward + gamma * total
    return total


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator, mask: Mask = None) -> int:
    """Any legal action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return random_action(len(values), mask, rng)
    values = masked(values, mask)
    (best,) = (values == values[values.argmax()]).nonzero()
    return int(best[0] if len(best) == 1 else best[rng.integers(len(best))])


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = np.full((env.observation_space.n, env.action_space.n), config.initial_value)

    def act(self, state: int, mask: Mask = None) -> int:
        return int(masked(self.q[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(masked(self.q[state], mask).max())

    def action_values(self, state: int) -> np.ndarray:
        return self.q[state]

    def explore(self, state: int, epsilon: float, mask: Mask = None) -> int:
        return epsilon_greedy(self.q[state], epsilon, self.rng, mask)

    def learn(
        self,
        state: int,
        action: int,
        rewards: Sequence[float],
        last_state: int,
        last_action: int,
        terminated: bool,
        lr: float,
    ) -> float:
        """Q(s, a) ← Q(s, a) + α·(G − Q(s, a)), where the rewards led to the last state. Equation 7.5."""
        last_value = 0.0 if terminated else self.q[last_state, last_action]
        error = n_step_return(rewards, last_value, self.config.gamma) - self.q[state, action]
        self.q[state, action] += lr * error
        return error
