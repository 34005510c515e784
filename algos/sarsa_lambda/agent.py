"""Linear Sarsa(λ). Equation numbers are Sutton and Barto's (2018).

Every feature is 0 or 1, so a feature vector x is given by `active`, the index of its ones. Then w·x is
`w[active].sum(0)`, and the gradient of that value is x itself.
"""

from functools import cache
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from common.actions import action_head, any_action
from common.env import Env
from common.tiles import feature_count, feature_numbers, unit_scaling, with_bins

from .config import Config


@cache
def tiling_shifts(dimensions: int, tilings: int) -> np.ndarray:
    """Gives the shifts in tile widths, with a row for each tiling and a column for each coordinate.

    Tiling i is shifted by i/tilings times 1, 3, 5, … along the coordinates, modulo 1. With equal shifts
    along all coordinates, the tilings would line up on a diagonal.
    """
    return np.outer(np.arange(tilings), 2 * np.arange(dimensions) + 1) % tilings / tilings


def tile_coordinates(point: np.ndarray, bins: int, tilings: int) -> np.ndarray:
    """Takes a point with coordinates from 0 to 1. Gives a row for each tiling: the tile that holds the point.

    A tile is 1/bins wide. Its coordinates are the point's in tile widths, plus the shift, rounded down.
    """
    return (point * bins + tiling_shifts(len(point), tilings)).astype(int)


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """Gives y = r + γ·V(s′) for one step, or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


def accumulating_trace(trace: np.ndarray, active: Any, decay: Any) -> np.ndarray:
    """Takes z, the index of x's ones, and γλ. Gives a new array, γλ·z + x. Equation 12.5."""
    trace = decay * trace
    trace[active] += 1
    return trace


def replacing_trace(trace: np.ndarray, active: Any, decay: Any) -> np.ndarray:
    """Takes z, the index of x's ones, and γλ. Gives 1 where x is 1, and γλ·z elsewhere. Equation 12.12."""
    trace = decay * trace
    trace[active] = 1
    return trace


def dutch_trace(trace: np.ndarray, active: Any, decay: Any, step_size: Any) -> np.ndarray:
    """Takes z, the index of x's ones, γλ and α. Gives γλ·z + (1 − α·γλ·z·x)·x. Equation 12.11."""
    trace = decay * trace
    trace[active] += 1 - step_size * trace[active].sum(0)
    return trace


def td_lambda_change(trace: np.ndarray, error: Any, step_size: Any) -> np.ndarray:
    """Takes z, the TD error δ and α. Gives the change of the weights, α·δ·z. Equation 12.7."""
    return step_size * error * trace


def true_online_change(trace: np.ndarray, active: Any, error: Any, shift: Any, step_size: Any) -> np.ndarray:
    """Gives the change of the weights, α·δ·z + α·(Q − Q_old)·(z − x). `shift` is Q − Q_old. Section 12.5."""
    change = step_size * (error + shift) * trace
    change[active] -= step_size * shift
    return change


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Takes Q(s, ·). Gives any action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return any_action(values, rng)
    best = np.flatnonzero(values == values.max())
    return int(best[rng.integers(len(best))])


class Agent:
    MODEL = ("weights",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        space = env.observation_space
        self.one_hot = isinstance(space, Discrete)
        if self.one_hot:
            n_features, n_active = space.n, 1
        else:
            self.coding = with_bins(config, space)
            n_features, n_active = feature_count(space, self.coding), config.tilings
            self.scaled = unit_scaling(space)
        self.weights = np.full((n_features, env.action_space.n), config.initial_value / n_active)
        self.head = action_head(space)
        self.start_episode()

    def features(self, state: Any) -> np.ndarray:
        """Gives the numbers of the state's active features: its own number, or one for each tiling."""
        if self.one_hot:
            return np.array([state])
        tiles = tile_coordinates(self.scaled(state), self.coding.bins, self.coding.tilings)
        return feature_numbers(tiles, self.coding)

    def act(self, state: Any) -> int:
        """Gives the state's best action."""
        return int(self.action_values(state).argmax())

    def value(self, state: Any) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.action_values(state).max())

    def action_values(self, state: Any) -> np.ndarray:
        """Gives Q(s, ·): the sum of the active features' rows of weights, passed through `self.head`."""
        return self.head(self.weights[self.features(state)].sum(0), state)

    def start_episode(self) -> None:
        """Sets the trace, which has an entry for each weight, and Q_old to 0."""
        self.trace = np.zeros(self.weights.shape)
        self.old_value = 0.0  # Q_old: the present pair's value before the last update.

    def learn(
        self,
        state: Any,
        action: int,
        reward: float,
        next_state: Any,
        next_action: int,
        terminated: bool,
        lr: float,
    ) -> float:
        """Marks (s, a) in the trace that `config.trace` names, and moves the weights along that trace.

        α is `lr` divided by the number of active features. True online traces keep Q(s′, a′) from before
        the update as the next Q_old. Gives the TD error, δ = r + γ·Q(s′, a′) − Q(s, a).
        """
        config, features = self.config, self.features(state)
        active, next_active = (features, action), (self.features(next_state), next_action)
        step_size, decay = lr / len(features), config.gamma * config.trace_lambda
        value, next_value = self.weights[active].sum(), self.weights[next_active].sum()
        error = td_target(reward, next_value, terminated, config.gamma) - value
        if config.trace == "true_online":
            self.trace = dutch_trace(self.trace, active, decay, step_size)
            self.weights += true_online_change(self.trace, active, error, value - self.old_value, step_size)
            self.old_value = next_value
        else:
            mark = replacing_trace if config.trace == "replacing" else accumulating_trace
            self.trace = mark(self.trace, active, decay)
            self.weights += td_lambda_change(self.trace, error, step_size)
        return error
