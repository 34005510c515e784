"""The bit-flipping task of Andrychowicz et al. (2017), section 3.1."""

from typing import Any

import gymnasium as gym
import numpy as np

from ._drawing import draw_cells
from ._errors import check_number
from ._tabular import METADATA

MOST_BITS = 100
GOAL_PARTS = ("observation", "achieved_goal", "desired_goal")


class BitFlip(gym.Env):
    """Action i flips bit i. A step that misses the goal costs 1. An episode has at most `n_bits` steps.

    It follows Gymnasium-Robotics' convention for goals. The start and the goal are uniform, and differ.
    """

    metadata = METADATA

    def __init__(self, n_bits: int = 15, render_mode: str | None = None) -> None:
        check_number("n_bits", n_bits, 1, MOST_BITS, whole=True)
        self.n_bits, self.render_mode = n_bits, render_mode
        self.observation_space = gym.spaces.Dict(
            {part: gym.spaces.MultiBinary(n_bits) for part in GOAL_PARTS}
        )
        self.action_space = gym.spaces.Discrete(n_bits)
        self._bits, self._goal = np.zeros((2, n_bits), np.int8)
        self._steps = 0

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> Any:
        """For one pair of goals, or for a batch of them."""
        return self.compute_terminated(achieved_goal, desired_goal, info) - 1.0

    def compute_terminated(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> Any:
        return (achieved_goal == desired_goal).all(-1)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        super().reset(seed=seed)
        self._bits, self._goal, self._steps = self._draw(), self._draw(), 0
        while (self._bits == self._goal).all():
            self._goal = self._draw()
        return self._observe(), {}

    def step(self, action: int) -> tuple[dict, float, bool, bool, dict]:
        if not 0 <= action < self.n_bits:
            raise ValueError(f"The action {action} is not in {self.action_space}.")
        self._bits[action] ^= 1
        self._steps += 1
        reached = bool(self.compute_terminated(self._bits, self._goal, {}))
        return self._observe(), reached - 1.0, reached, self._steps >= self.n_bits, {"is_success": reached}

    def render(self) -> Any:
        """The bits above the goal. In the picture, a bit that differs from the goal is red."""
        if self.render_mode == "ansi":
            return f"bits {''.join(map(str, self._bits))}\ngoal {''.join(map(str, self._goal))}\n"
        kinds = ["@" if wrong else "F" for wrong in self._bits != self._goal], ["."] * self.n_bits
        return draw_cells(kinds, [self._bits, self._goal]) if self.render_mode == "rgb_array" else None

    def _draw(self) -> np.ndarray:
        return self.np_random.integers(2, size=self.n_bits, dtype=np.int8)

    def _observe(self) -> dict[str, np.ndarray]:
        return dict(zip(GOAL_PARTS, np.array([self._bits, self._bits, self._goal]), strict=True))
