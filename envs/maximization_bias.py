"""Sutton and Barto, example 6.7: a small MDP on which the maximum of noisy estimates is too high."""

import numpy as np

from ._drawing import Cell
from ._errors import check_number
from ._tabular import GridWorld, Outcome

LEFT_END, B, A, RIGHT_END = range(4)
LEFT, RIGHT = 0, 1
MEAN_REWARD = -0.1


class MaximizationBias(GridWorld):
    """From A, right ends the episode and left leads to B, both with reward 0. In B every action ends it,
    with a normally distributed reward of mean −0.1 and standard deviation 1. `P` holds that mean.

    B has `actions` actions and A only two, which `info["action_mask"]` marks. For an agent that ignores the
    mask, each even action in A is left, and each odd one right.
    """

    def __init__(self, actions: int = 10, render_mode: str | None = None) -> None:
        check_number("actions", actions, 2, 1000, whole=True)
        super().__init__(["F.SF"], 4, actions, [A], render_mode)

    def cell(self, state: int) -> Cell:
        return 0, state

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        if state == A:
            return [(1.0, B, 0.0, False) if action % 2 == LEFT else (1.0, RIGHT_END, 0.0, True)]
        return [(1.0, LEFT_END, MEAN_REWARD, True) if state == B else (1.0, state, 0.0, True)]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        state, _ = super().reset(seed=seed)
        return state, self._info(state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        noise = self.np_random.standard_normal() if self._path[-1] == B else 0.0
        state, reward, terminated, truncated, _ = super().step(action)
        return state, reward + noise, terminated, truncated, self._info(state)

    def _info(self, state: int) -> dict:
        mask = np.ones(self._n_actions, np.int8)
        mask[2:] = state != A
        return {"action_mask": mask}
