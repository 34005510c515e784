"""Policy iteration. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.dynamics import Dynamics, read_dynamics
from common.env import Env
from common.masks import Mask, masked

from .config import Config


def bellman_backup(dynamics: Dynamics, values: np.ndarray, gamma: float) -> np.ndarray:
    """Q(s, a) = Σ p(s′, r | s, a)·(r + γ·V(s′)), with just r where s′ is terminal. Equation 4.6."""
    return dynamics.expect(dynamics.reward + gamma * values[dynamics.next_state] * ~dynamics.terminated)


def evaluate_policy(
    dynamics: Dynamics,
    policy: np.ndarray,
    values: np.ndarray,
    gamma: float,
    tolerance: float,
    max_sweeps: int,
) -> tuple[np.ndarray, int, float]:
    """Repeats V(s) ← Σ π(a|s)·Σ p(s′, r | s, a)·(r + γ·V(s′)), where `policy[s, a]` is π(a|s). Equation 4.5.

    Gives the values, the number of sweeps, and the last sweep's largest change.
    """
    chance = policy.ravel()[dynamics.pair] * dynamics.probability  # Of each outcome, given its state.
    possible = chance.nonzero()  # The others would only slow the sweeps down.
    chance, state = chance[possible], dynamics.pair[possible] // dynamics.shape[1]
    mean_reward = np.bincount(state, chance * dynamics.reward[possible], len(values))
    next_state, goes_on = dynamics.next_state[possible], chance * ~dynamics.terminated[possible]
    sweeps, change = 0, np.inf
    while change > tolerance and sweeps < max_sweeps:
        new = mean_reward + gamma * np.bincount(state, goes_on * values[next_state], len(values))
        values, change = new, abs(new - values).max()
        sweeps += 1
    return values, sweeps, change


def improve_policy(q: np.ndarray, policy: np.ndarray, tolerance: float) -> np.ndarray:
    """The greedy policy for Q. Equation 4.9.

    A state keeps its action unless another is better by more than the tolerance. Without that, equally good
    policies could follow each other for ever (exercise 4.4).
    """
    states, old = np.arange(len(q)), policy.argmax(axis=1)
    better = q.max(axis=1) > q[states, old] + tolerance
    return np.eye(q.shape[1])[np.where(better, q.argmax(axis=1), old)]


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

    def plan(self, env: Env) -> dict[str, float]:
        """Starts with the first legal action everywhere, and ends when a policy cannot be improved."""
        config, dynamics = self.config, read_dynamics(env)
        legal = np.ones(dynamics.shape) if dynamics.mask is None else dynamics.mask
        policy, values = np.eye(legal.shape[1])[legal.argmax(axis=1)], np.zeros(len(legal))
        policies, all_sweeps, stable = 0, 0, False
        while not stable and all_sweeps < config.max_sweeps:
            most = min(config.evaluation_sweeps, config.max_sweeps - all_sweeps)
            values, sweeps, change = evaluate_policy(
                dynamics, policy, values, config.gamma, config.tolerance, most
            )
            self.q = bellman_backup(dynamics, values, config.gamma)
            improved = improve_policy(masked(self.q, dynamics.mask), policy, config.tolerance)
            stable = change <= config.tolerance and np.array_equal(improved, policy)
            policy, policies, all_sweeps = improved, policies + 1, all_sweeps + sweeps
        return {"policies": policies, "sweeps": all_sweeps, "last_change": change}
