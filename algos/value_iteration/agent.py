"""Value iteration. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.dynamics import Dynamics, read_dynamics
from common.env import Env
from common.masks import Mask, masked

from .config import Config


def bellman_backup(dynamics: Dynamics, values: np.ndarray, gamma: float) -> np.ndarray:
    """Q(s, a) = Σ p(s′, r | s, a)·(r + γ·V(s′)), with just r where s′ is terminal. Equation 4.10."""
    return dynamics.expect(dynamics.reward + gamma * values[dynamics.next_state] * ~dynamics.terminated)


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config = config
        self.q = np.zeros((env.observation_space.n, env.action_space.n))

    def act(self, state: int, mask: Mask = None) -> int:
        return int(masked(self.q[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(masked(self.q[state], mask).max())

    def action_values(self, state: int) -> np.ndarray:
        return self.q[state]

    def plan(self, env: Env) -> tuple[int, float]:
        """Sweeps until the values settle. Gives the number of sweeps, and the last one's largest change."""
        dynamics = read_dynamics(env)
        sweeps, change = 0, np.inf
        while change > self.config.tolerance and sweeps < self.config.max_sweeps:
            q = bellman_backup(dynamics, masked(self.q, dynamics.mask).max(axis=1), self.config.gamma)
            self.q, change = q, abs(q - self.q).max()
            sweeps += 1
        return sweeps, change
