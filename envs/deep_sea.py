"""Deep sea, a test of exploration from bsuite (Osband et al. 2020)."""

from typing import Any

import gymnasium as gym
import numpy as np

from ._drawing import draw
from ._errors import check_number
from ._tabular import METADATA

LARGEST = 100
_COST = 0.01  # Of going right at every step.


class DeepSea(gym.Env):
    """From the top left, each of `size` steps goes down a row, and one column left or right.

    Going right costs a little. Going right in the last column pays 1, and only an episode that has never
    gone left gets there. Which action means right is drawn for each cell from `mapping_seed`.
    The observation is the grid with a 1 in the agent's cell, and all zeros at the end.
    """

    metadata = METADATA

    def __init__(self, size: int = 14, mapping_seed: int = 42, render_mode: str | None = None) -> None:
        check_number("size", size, 1, LARGEST, whole=True)
        check_number("mapping_seed", mapping_seed, 0, 2**32 - 1, whole=True)
        self.size, self.render_mode = size, render_mode
        self.observation_space = gym.spaces.Box(0, 1, (size, size))
        self.action_space = gym.spaces.Discrete(2)
        self._right = np.random.RandomState(mapping_seed).binomial(
            1, 0.5, (size, size)
        )  # As bsuite draws it.
        self._path = [(0, 0)]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._path = [(0, 0)]
        return self._observe(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        if action not in (0, 1):
            raise ValueError(f"The action {action} is not in {self.action_space}.")
        row, column = self._path[-1]
        right, last = bool(action == self._right[row, column]), self.size - 1
        treasure = right and column == last
        self._path.append((row + 1, column + 1 if right else max(column - 1, 0)))
        reward = treasure - right * _COST / self.size
        return self._observe(), reward, row == last, False, {"is_success": treasure}

    def render(self) -> Any:
        water = [("." * (row + 1)).ljust(self.size + 1, "#") for row in range(self.size)]
        return draw(self.render_mode, [*water, "." * self.size + "K"], self._path)

    def _observe(self) -> np.ndarray:
        grid = np.zeros((self.size, self.size), np.float32)
        if self._path[-1][0] < self.size:
            grid[self._path[-1]] = 1
        return grid
