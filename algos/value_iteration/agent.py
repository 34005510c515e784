"""Value iteration. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.dynamics import Dynamics, read_dynamics
from common.env import Env
from common.tables import q_table

from .config import Config


def bellman_backup(dynamics: Dynamics, values: np.ndarray, gamma: float) -> np.ndarray:
    """Takes V, and gives the table Q(s, a) = Σ p(s′, r | s, a)·(r + γ·V(s′)). Equation 4.10.

    V(s′) counts as 0 where s′ is terminal. `dynamics` has the arrays `reward`, `next_state` and `terminated`,
    with an entry for each outcome, and `dynamics.expect` takes such an array and gives the sum Σ p·entry.
    """
    next_values = np.where(dynamics.terminated, 0.0, values[dynamics.next_state])
    return dynamics.expect(dynamics.reward + gamma * next_values)


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config = config
        self.q = q_table(env)  # A numpy array: q[state, action].

    def act(self, state: int) -> int:
        """Gives the state's best action."""
        return int(self.q[state].argmax())

    def value(self, state: int) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.q[state].max())

    def action_values(self, state: int) -> np.ndarray:
        """Gives Q(s, ·)."""
        return self.q[state]

    def plan(self, env: Env) -> tuple[int, float]:
        """Fills the table by repeating Q ← `bellman_backup` of V = max Q.

        It stops when no entry changes by more than `config.tolerance`, or after `config.max_sweeps`.
        Gives the number of sweeps, and the last one's largest change.
        """
        config, dynamics = self.config, read_dynamics(env)
        sweeps, change = 0, np.inf
        while change > config.tolerance and sweeps < config.max_sweeps:
            q = bellman_backup(dynamics, self.q.max(axis=1), config.gamma)
            change = float(abs(q - self.q).max())
            self.q[:] = q
            sweeps += 1
        return sweeps, change
