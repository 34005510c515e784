"""Cliff walking: Sutton and Barto, example 6.6."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text import CliffWalkingEnv

from ._drawing import Cell, draw
from ._tabular import METADATA


class CliffWalking(gym.Env):
    """Gymnasium's `CliffWalking-v1`, drawn with the path so far. The registered id adds a time limit.

    The actions are up, right, down and left. A step costs 1; the cliff costs 100 and leads to the start.
    """

    metadata = METADATA
    layout = ("." * 12, "." * 12, "." * 12, "S" + "C" * 10 + "F")

    def __init__(self, is_slippery: bool = False, render_mode: str | None = None) -> None:
        self._original = CliffWalkingEnv(is_slippery=is_slippery)
        self.observation_space = self._original.observation_space
        self.action_space = self._original.action_space
        self.P = self._original.P
        self.initial_state_distrib = self._original.initial_state_distrib
        self.render_mode = render_mode
        self._path = [int(self._original.start_state_index)]

    def cell(self, state: int) -> Cell:
        return divmod(state, 12)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._original.np_random = self.np_random
        state, info = self._original.reset()
        self._path = [state]
        return state, info

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        state, reward, terminated, truncated, info = self._original.step(int(action))
        self._path.append(state)
        return state, float(reward), bool(terminated), truncated, info

    def render(self) -> Any:
        return draw(self.render_mode, self.layout, [self.cell(state) for state in self._path])
