"""Wrappers for the games of other packages. `--wrapper` knows those in `__all__` by their names alone."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs  # So that a data set's spec can make the wrapper again.

__all__ = ["OneHotCells", "SignOfReward"]


class SignOfReward(gym.RewardWrapper, RecordConstructorArgs):
    """Gives −1, 0 or 1, so that one step size suits all Atari games. A run's scores stay the game's own."""

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def reward(self, reward: Any) -> float:
        return float(np.sign(reward))


class OneHotCells(gym.ObservationWrapper, RecordConstructorArgs):
    """MiniGrid's view as an image with a channel for each kind of object, each colour and each door state.

    MiniGrid gives those as three codes for each cell, whose sizes mean nothing. The mission is left out.
    """

    def __init__(self, env: gym.Env) -> None:
        from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX

        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        counts = len(OBJECT_TO_IDX), len(COLOR_TO_IDX), 4  # The agent's own cell has one of four directions.
        self._offsets, self._rows = np.cumsum([0, *counts[:-1]]), np.eye(sum(counts), dtype=bool)
        view: Any = env.observation_space
        self.observation_space = gym.spaces.Box(0, 1, (*view["image"].shape[:2], sum(counts)), bool)

    def observation(self, observation: Any) -> np.ndarray:
        return self._rows[observation["image"] + self._offsets].any(axis=2)


class ForgetLastAction(gym.Wrapper, RecordConstructorArgs):
    """MinAtar's sticky action outlives a reset, so a seed alone would not decide an episode."""

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def reset(self, **arguments: Any) -> Any:
        minatar: Any = self.unwrapped
        minatar.game.last_action = 0
        return self.env.reset(**arguments)
