"""The gambler's problem: Sutton and Barto, example 4.3."""

from typing import Any

import numpy as np

from ._drawing import draw_bars
from ._errors import check_number
from ._tabular import Outcome, Tabular


class Gambler(Tabular):
    """The state is the capital, which starts anywhere from 1 to `goal` − 1. Reaching the goal gives 1.

    Action a stakes a + 1 on a coin, which wins as much again with the probability `heads`. The highest legal
    stake is min(capital, goal − capital), as `info["action_mask"]` marks. A higher one counts as that.
    """

    def __init__(self, heads: float = 0.4, goal: int = 100, render_mode: str | None = None) -> None:
        check_number("heads", heads, 0, 1)
        check_number("goal", goal, 2, 500, whole=True)
        self.heads, self.goal = heads, goal
        super().__init__(goal + 1, goal // 2, list(range(1, goal)), render_mode)

    def highest_stake(self, capital: int) -> int:
        return min(capital, self.goal - capital)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        if state in (0, self.goal):
            return [(1.0, state, 0.0, True)]
        stake = min(action + 1, self.highest_stake(state))
        won, lost = state + stake, state - stake
        return [
            (self.heads, won, float(won == self.goal), won == self.goal),
            (1 - self.heads, lost, 0.0, lost == 0),
        ]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        state, _ = super().reset(seed=seed)
        return state, self._info(state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        state, reward, terminated, truncated, _ = super().step(action)
        return state, reward, terminated, truncated, self._info(state)

    def render(self) -> Any:
        bars = {"at the start": self._path[0], "capital": self._path[-1], "goal": self.goal}
        return draw_bars(self.render_mode, bars, 1, 0, self.goal)

    def _info(self, state: int) -> dict:
        return {"action_mask": (np.arange(self._n_actions) < self.highest_stake(state)).astype(np.int8)}
