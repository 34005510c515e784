"""SARSA. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.actions import any_action
from common.env import Env
from common.tables import q_table

from .config import Config


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """Gives y = r + γ·V(s′) for one step, or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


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
        reward: float,
        next_state: int,
        next_action: int,
        terminated: bool,
        lr: float,
    ) -> float:
        """Q(s, a) ← Q(s, a) + α·(r + γ·Q(s′, a′) − Q(s, a)). Equation 6.7. Gives the TD error."""
        next_value = self.q[next_state, next_action]
        error = td_target(reward, next_value, terminated, self.config.gamma) - self.q[state, action]
        self.q[state, action] += lr * error
        return error
