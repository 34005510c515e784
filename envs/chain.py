"""The stochastic decision process of Kulkarni et al. (2016), section 4.1."""

import gymnasium as gym

from ._drawing import Cell
from ._errors import NotMarkov
from ._tabular import GridWorld, Model, Outcome

LEFT, RIGHT = 0, 1
LENGTH = 6


class Chain(GridWorld):
    """Six positions in a row. The walk starts at the second and ends at the first.

    Left always works; right works half the time and otherwise moves left. The final reward is 1 if the
    sixth position was visited, else 0.01. The observation is the position, 0 to 5. With `observe_visit`, 6
    is added to it after that visit, which makes the process Markov.
    """

    def __init__(self, observe_visit: bool = False, render_mode: str | None = None) -> None:
        super().__init__(["FS...K"], 2 * LENGTH, 2, [1], render_mode)
        self._n_observations = 2 * LENGTH if observe_visit else LENGTH
        self.observation_space = gym.spaces.Discrete(self._n_observations)

    @property
    def P(self) -> Model:
        if self._n_observations == LENGTH:
            raise NotMarkov("observe_visit")
        return self.exact_model

    def cell(self, state: int) -> Cell:
        return 0, state % LENGTH

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        visited, position = divmod(state, LENGTH)
        if position == 0:
            return [(1.0, state, 0.0, True)]

        def arrive(probability: float, position: int) -> Outcome:
            seen = visited or position == LENGTH - 1
            reward = (1.0 if seen else 0.01) if position == 0 else 0.0
            return probability, seen * LENGTH + position, reward, position == 0

        if action == LEFT:
            return [arrive(1.0, position - 1)]
        return [arrive(0.5, min(position + 1, LENGTH - 1)), arrive(0.5, position - 1)]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        state, info = super().reset(seed=seed)
        return state % self._n_observations, info

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        state, reward, terminated, truncated, _ = super().step(action)
        info = {"is_success": reward == 1.0}
        return state % self._n_observations, reward, terminated, truncated, info
