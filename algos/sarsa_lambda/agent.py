"""Linear Sarsa(λ). Equation numbers are Sutton and Barto's (2018).

Every feature is 0 or 1, so a feature vector x is given by `active`, the index of its ones. Then w·x is
`w[active].sum(0)`, and the gradient of that value is x itself.
"""

from functools import cache
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from common.env import Env
from common.masks import Mask, masked, random_action
from common.tiles import tile_count, tile_numbers

from .config import Config


@cache
def tiling_shifts(dimensions: int, tilings: int) -> np.ndarray:
    """Each tiling's shift, in tile widths.

    The shifts go by 1, 3, 5, … along the coordinates, so that the tilings do not line up on a diagonal.
    """
    return np.outer(np.arange(tilings), 2 * np.arange(dimensions) + 1) % tilings / tilings


def active_tiles(point: np.ndarray, bins: int, tilings: int, linear_hash: bool = False) -> np.ndarray:
    """The number of the tile that holds the point, in each tiling. The point's coordinates are 0 to 1."""
    cells = (point * bins + tiling_shifts(len(point), tilings)).astype(int)
    return tile_numbers(cells, bins + 1, linear_hash)  # A shifted grid needs one more tile on each side.


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


def accumulating_trace(trace: np.ndarray, active: Any, decay: Any) -> np.ndarray:
    """z ← γλ·z + x, where `decay` is γλ. Equation 12.5."""
    trace = decay * trace
    trace[active] += 1
    return trace


def replacing_trace(trace: np.ndarray, active: Any, decay: Any) -> np.ndarray:
    """z ← 1 where x is 1, and γλ·z elsewhere. Equation 12.12."""
    trace = decay * trace
    trace[active] = 1
    return trace


def dutch_trace(trace: np.ndarray, active: Any, decay: Any, step_size: Any) -> np.ndarray:
    """z ← γλ·z + (1 − α·γλ·z·x)·x. Equation 12.11."""
    trace = decay * trace
    trace[active] += 1 - step_size * trace[active].sum(0)
    return trace


def td_lambda_change(trace: np.ndarray, error: Any, step_size: Any) -> np.ndarray:
    """Δw = α·δ·z. Equation 12.7."""
    return step_size * error * trace


def true_online_change(trace: np.ndarray, active: Any, error: Any, shift: Any, step_size: Any) -> np.ndarray:
    """Δw = α·δ·z + α·(Q − Q_old)·(z − x), where `shift` is Q − Q_old. Section 12.5."""
    change = step_size * (error + shift) * trace
    change[active] -= step_size * shift
    return change


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator, mask: Mask = None) -> int:
    """Any legal action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return random_action(len(values), mask, rng)
    values = masked(values, mask)
    (best,) = (values == values[values.argmax()]).nonzero()
    return int(best[0] if len(best) == 1 else best[rng.integers(len(best))])


class Agent:
    MODEL = ("weights",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        space = env.observation_space
        self.one_hot = isinstance(space, Discrete)
        if self.one_hot:
            n_features, n_active = space.n, 1
        else:
            self.low, self.span = space.low, np.where(space.high > space.low, space.high - space.low, 1)
            n_features = config.tilings * tile_count(len(space.low), config.bins + 1)
            n_active = config.tilings
        self.weights = np.full((n_features, env.action_space.n), config.initial_value / n_active)
        self.start_episode()

    def features(self, state: Any) -> np.ndarray:
        """The numbers of the state's active features."""
        if self.one_hot:
            return np.array([state])
        point = ((state - self.low) / self.span).clip(0, 1)
        return active_tiles(point, self.config.bins, self.config.tilings, self.config.linear_hash)

    def action_values(self, state: Any) -> np.ndarray:
        return self.weights[self.features(state)].sum(0)

    def act(self, state: Any, mask: Mask = None) -> int:
        return int(masked(self.action_values(state), mask).argmax())

    def value(self, state: Any, mask: Mask = None) -> float:
        return float(masked(self.action_values(state), mask).max())

    def explore(self, features: np.ndarray, epsilon: float, mask: Mask = None) -> int:
        return epsilon_greedy(self.weights[features].sum(0), epsilon, self.rng, mask)

    def start_episode(self) -> None:
        self.trace = np.zeros(self.weights.shape)
        self.old_value = 0.0  # Q_old: the present pair's value before the last update.

    def learn(
        self,
        features: np.ndarray,
        action: int,
        reward: float,
        next_features: np.ndarray,
        next_action: int,
        terminated: bool,
        lr: float,
    ) -> float:
        """Moves every weight by the TD error times its trace. Gives the TD error."""
        config, active = self.config, (features, action)
        step_size, decay = lr / len(features), config.gamma * config.trace_lambda
        value, next_value = self.weights[active].sum(), self.weights[next_features, next_action].sum()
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
