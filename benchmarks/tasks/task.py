"""A task that is given by its equations, and its best policy by dynamic programming."""

from collections.abc import Callable
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np

_ACTION_GRID = 41
_DISCOUNT = 0.995  # So near 1 that the policy is the one with the best mean reward.


def bell(std: float) -> dict[float, float]:
    """Five outcomes with their probabilities: a binomial distribution with the mean 0 and this deviation."""
    return {std * (k - 2): chance / 16 for k, chance in enumerate((1, 4, 6, 4, 1))}


def together(*noises: dict) -> dict[tuple, float]:
    """The outcomes of independent noises."""
    return {key: np.prod([n[k] for n, k in zip(noises, key, strict=True)]) for key in product(*noises)}


class Task(gym.Env):
    """A subclass sets these attributes, and defines `start` and `advance`."""

    grid: tuple[np.ndarray, ...]  # For each coordinate of the state, the points that the planner uses.
    actions: Any  # How many there are, or the bounds of a continuous one.
    noise: dict[Any, float]  # What chance can do in a step, with the probabilities.
    length = 100  # The time limit.
    reward_noise = 0.0  # The standard deviation of an error that is added to each reward.
    useless: tuple[tuple[float, float], ...] = ()  # The mean and deviation of inputs that are pure noise.

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (len(self.grid) + len(self.useless),))
        discrete = isinstance(self.actions, int)
        self.action_space = (
            gym.spaces.Discrete(self.actions) if discrete else gym.spaces.Box(*self.actions, (1,))
        )
        self._outcomes, self._sums = list(self.noise), np.cumsum(list(self.noise.values()))[:-1]
        self._bounds = [(float(axis[0]), float(axis[-1])) for axis in self.grid]
        self._means, self._deviations = np.reshape(self.useless, (-1, 2)).T

    def start(self) -> tuple:
        raise NotImplementedError

    def advance(self, state: Any, action: Any, noise: Any) -> tuple[tuple, Any, Any]:
        """The next state, the mean reward, and whether the episode ends. It takes numbers or arrays."""
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._state, self._steps = self.start(), 0
        return self._observe(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        noise = self._outcomes[self._sums.searchsorted(self.np_random.random())]
        state, reward, ends = self.advance(self._state, np.asarray(action).item(), noise)
        self._state = [
            min(max(float(x), low), high) for x, (low, high) in zip(state, self._bounds, strict=True)
        ]
        self._steps += 1
        if self.reward_noise:
            reward += self.reward_noise * self.np_random.standard_normal()
        return self._observe(), float(reward), bool(ends), self._steps == self.length, {}

    def _observe(self) -> np.ndarray:
        useless = self._means + self._deviations * self.np_random.standard_normal(len(self.useless))
        return np.array([*self._state, *useless], np.float32)


def _interpolation(task: Task, states: tuple, weight: np.ndarray) -> Any:
    """The matrix that interpolates values on the grid linearly at the states, times `weight`."""
    from scipy import sparse

    shape, sides = [len(axis) for axis in task.grid], []
    for x, axis in zip(states, task.grid, strict=True):
        place = np.interp(np.broadcast_to(x, weight.shape), axis, np.arange(len(axis)))
        below = np.minimum(place.astype(int), len(axis) - 2)
        sides.append([(below, below + 1 - place), (below + 1, place - below)])
    matrix: Any = 0
    for corner in product(*sides):
        indices, shares = zip(*corner, strict=True)
        entries = np.arange(len(weight)), np.ravel_multi_index(indices, shape)
        matrix += sparse.csr_array((weight * np.prod(shares, 0), entries), (len(weight), np.prod(shape)))
    return matrix


def best_policy(task: Task) -> Callable[[np.ndarray], Any]:
    """Value iteration on the task's grid. Like the agents, the policy does not know of the time limit."""
    discrete = isinstance(task.actions, int)
    actions = np.arange(task.actions) if discrete else np.linspace(*task.actions, _ACTION_GRID)
    *state, action = (each.ravel() for each in np.meshgrid(*task.grid, actions, indexing="ij"))
    rewards, moves = np.zeros(len(action)), 0
    for noise, chance in task.noise.items():
        next_state, reward, ends = task.advance(state, action, noise)
        rewards += chance * reward
        moves += _interpolation(task, next_state, chance * ~np.broadcast_to(ends, action.shape))
    values = np.zeros(len(action) // len(actions))
    for _ in range(3 * task.length):
        q = (rewards + _DISCOUNT * (moves @ values)).reshape(-1, len(actions))
        values = q.max(1)

    from scipy.interpolate import RegularGridInterpolator

    table = RegularGridInterpolator(
        task.grid, q.reshape(*map(len, task.grid), -1), bounds_error=False, fill_value=None
    )

    def act(observation: np.ndarray) -> Any:
        best = actions[table(observation[: len(task.grid)].astype(float))[0].argmax()]
        return int(best) if discrete else np.array([best], np.float32)

    return act
