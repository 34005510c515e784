"""Policy iteration. Equation numbers are Sutton and Barto's (2018)."""

import numpy as np

from common.dynamics import Dynamics, read_dynamics
from common.env import Env
from common.tables import q_table

from .config import Config


def bellman_backup(dynamics: Dynamics, values: np.ndarray, gamma: float) -> np.ndarray:
    """Takes V, and gives the table Q(s, a) = Σ p(s′, r | s, a)·(r + γ·V(s′)). Equation 4.6.

    V(s′) counts as 0 where s′ is terminal. `dynamics` has the arrays `reward`, `next_state` and `terminated`,
    with an entry for each outcome, and `dynamics.expect` takes such an array and gives the sum Σ p·entry.
    """
    next_values = np.where(dynamics.terminated, 0.0, values[dynamics.next_state])
    return dynamics.expect(dynamics.reward + gamma * next_values)


def evaluate_policy(
    dynamics: Dynamics,
    policy: np.ndarray,
    values: np.ndarray,
    gamma: float,
    tolerance: float,
    max_sweeps: int,
) -> tuple[np.ndarray, int, float]:
    """Repeats V(s) ← Σ π(a|s)·Σ p(s′, r | s, a)·(r + γ·V(s′)), where `policy[s, a]` is π(a|s). Equation 4.5.

    It starts from `values`, and stops when none changes by more than the tolerance, or after `max_sweeps`.
    Gives the values, the number of sweeps, and the last sweep's largest change.
    """
    process = dynamics.under(policy)
    sweeps, change = 0, np.inf
    while change > tolerance and sweeps < max_sweeps:
        new = process.mean_reward + gamma * process.mean_next_value(values)
        values, change = new, abs(new - values).max()
        sweeps += 1
    return values, sweeps, change


def improve_policy(q: np.ndarray, policy: np.ndarray, tolerance: float) -> np.ndarray:
    """Takes the tables Q and π. Gives the greedy policy for Q, with one 1 in each row. Equation 4.9.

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

    def plan(self, env: Env) -> dict[str, float]:
        """Fills the table by evaluating a policy and improving it in turns, from `dynamics.first_policy()`.

        It stops when the values have settled and the policy stays the same, or after `config.max_sweeps`.
        Gives the numbers of "policies" and of "sweeps", and the last sweep's "last_change".
        """
        config, dynamics = self.config, read_dynamics(env)
        policy, values = dynamics.first_policy(), np.zeros(len(self.q))
        policies, all_sweeps, stable = 0, 0, False
        while not stable and all_sweeps < config.max_sweeps:
            max_sweeps = min(config.evaluation_sweeps, config.max_sweeps - all_sweeps)
            values, sweeps, change = evaluate_policy(
                dynamics, policy, values, config.gamma, config.tolerance, max_sweeps
            )
            self.q[:] = bellman_backup(dynamics, values, config.gamma)
            improved = improve_policy(self.q, policy, config.tolerance)
            stable = change <= config.tolerance and np.array_equal(improved, policy)
            policy = improved
            policies += 1
            all_sweeps += sweeps
        return {"policies": policies, "sweeps": all_sweeps, "last_change": change}
