"""Q-learning. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.env import Env
from common.masks import Mask, masked, random_action

from .config import Config


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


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
        reward: float,
        next_state: int,
        terminated: bool,
        lr: float,
        next_mask: Mask = None,
    ) -> float:
        """Q(s, a) ← Q(s, a) + α·(r + γ·max Q(s′, ·) − Q(s, a)). Equation 6.8. Gives the TD error."""
        next_value = masked(self.q[next_state], next_mask).max()
        error = td_target(reward, next_value, terminated, self.config.gamma) - self.q[state, action]
        self.q[state, action] += lr * error
        return error
