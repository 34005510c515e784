"""The short corridor with switched actions: Sutton and Barto, example 13.1."""

import gymnasium as gym

from ._drawing import Cell
from ._errors import NotMarkov
from ._tabular import GridWorld, Model, Outcome

LEFT, RIGHT = 0, 1
SWITCHED, GOAL = 1, 3


class ShortCorridor(GridWorld):
    """Three states and a goal. Every step costs 1. The second state swaps the effects of the two actions.

    All states give the observation 0, so the best policy is stochastic. With `observe_position` the
    observation is the state.
    """

    def __init__(self, observe_position: bool = False, render_mode: str | None = None) -> None:
        super().__init__(["SB.F"], GOAL + 1, 2, [0], render_mode)
        self._n_observations = GOAL + 1 if observe_position else 1
        self.observation_space = gym.spaces.Discrete(self._n_observations)

    @property
    def exact_model(self) -> Model:
        if self._n_observations == 1:
            raise NotMarkov("observe_position")
        return super().exact_model

    def cell(self, state: int) -> Cell:
        return 0, state

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        if state == GOAL:
            return [(1.0, state, 0.0, True)]
        to = max(0, state + (1 if (action == RIGHT) != (state == SWITCHED) else -1))
        return [(1.0, to, -1.0, to == GOAL)]

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        state, reward, terminated, truncated, info = super().step(action)
        return state % self._n_observations, reward, terminated, truncated, info
