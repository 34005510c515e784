"""n-step SARSA. Equation numbers are Sutton and Barto's (2018)."""

from collections.abc import Sequence

import numpy as np

from common.actions import any_action
from common.env import Env
from common.tables import q_table

from .config import Config


def n_step_return(rewards: Sequence[float], last_value: float, gamma: float) -> float:
    """Takes n rewards, and gives G = r₁ + γ·r₂ + … + γⁿ⁻¹·rₙ + γⁿ·`last_value`. Equation 7.4."""
    total = last_value
    for reward in reversed(rewards):
        total = reward + gamma * total
    return total


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Takes Q(s, ·). Gives any action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return any_action(values, rng)
    best = np.flatnonzero(values == values.max())
    return int(best[rng.integers(len(best))])


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = q_table(env, config.initial_value)  # A numpy array: q[state, action].

    def act(self, state: int) -> int:
        """Gives the state's best action."""
        return int(self.q[state].argmax())

    def value(self, state: int) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.q[state].max())

    def action_values(self, state: int) -> np.ndarray:
        """Gives Q(s, ·)."""
        return self.q[state]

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
        """Q(s, a) ← Q(s, a) + α·(G − Q(s, a)). Equation 7.5. Gives the error.

        `rewards` are those on the way from (s, a) to the last state. G is their n-step return, which ends
        with the value of the last state and action, or with 0 if that state is terminal.
        """
        last_value = 0.0 if terminated else self.q[last_state, last_action]
        error = n_step_return(rewards, last_value, self.config.gamma) - self.q[state, action]
        self.q[state, action] += lr * error
        return error
