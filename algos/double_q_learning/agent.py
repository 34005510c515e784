"""Double Q-learning (van Hasselt 2010). Equation numbers are Sutton and Barto's (2018)."""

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


def value_of_best(choosing_q: np.ndarray, valuing_q: np.ndarray) -> float:
    """Takes Q₁(s′, ·) and Q₂(s′, ·). Gives Q₂(s′, argmax Q₁(s′, ·)).

    With one table in both roles this is Q-learning's max, which overestimates.
    """
    return valuing_q[choosing_q.argmax()]


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = q_table(env, config.initial_value, count=2)  # A numpy array: q[table, state, action].

    def act(self, state: int) -> int:
        """Gives the state's best action."""
        return int(self.action_values(state).argmax())

    def value(self, state: int) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.action_values(state).max())

    def action_values(self, state: int) -> np.ndarray:
        """Gives Q(s, ·), the mean of the two tables."""
        return (self.q[0, state] + self.q[1, state]) / 2

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, lr: float
    ) -> float:
        """Q₁(s, a) ← Q₁(s, a) + α·(r + γ·Q₂(s′, argmax Q₁(s′, ·)) − Q₁(s, a)). Equation 6.10.

        A fair coin says which table is Q₁. Gives the TD error.
        """
        q, other = self.q if self.rng.random() < 0.5 else self.q[::-1]
        next_value = value_of_best(q[next_state], other[next_state])
        error = td_target(reward, next_value, terminated, self.config.gamma) - q[state, action]
        q[state, action] += lr * error
        return error
