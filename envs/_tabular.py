"""Environments whose steps are sampled from their own exact model, so `step` and `P` always agree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from ._drawing import Cell, draw

Outcome = tuple[float, int, float, bool]  # Probability, next state, reward, terminated.
Model = dict[int, dict[int, list[Outcome]]]

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}


class Tabular(gym.Env, ABC):
    """A subclass gives `outcomes` and `render`. Episodes begin in one of `starts`, chosen uniformly."""

    metadata = METADATA

    def __init__(self, n_states: int, n_actions: int, starts: list[int], render_mode: str | None) -> None:
        self.starts = starts
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Discrete(n_states)
        self.action_space = gym.spaces.Discrete(n_actions)
        self.initial_state_distrib = np.bincount(starts, minlength=n_states) / len(starts)
        self._n_actions = n_actions
        self._known: dict[tuple[int, int], list[Outcome]] = {}
        self._path = [starts[0]]

    @abstractmethod
    def outcomes(self, state: int, action: int) -> list[Outcome]:
        """Everything that can follow from the action."""

    @cached_property
    def exact_model(self) -> Model:
        actions = range(self._n_actions)
        states = range(len(self.initial_state_distrib))
        return {state: {action: self.outcomes(state, action) for action in actions} for state in states}

    @property
    def P(self) -> Model:
        """`P[state][action]` lists (probability, next state, reward, terminated), as in toy-text."""
        return self.exact_model

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._path = [self.starts[self.np_random.integers(len(self.starts))]]
        return self._path[-1], {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        key = (self._path[-1], int(action))
        if key not in self._known:
            if not 0 <= action < self._n_actions:
                raise ValueError(f"The action {action} is not in {self.action_space}.")
            self._known[key] = self.outcomes(*key)
        chance = self.np_random.random()
        for outcome in self._known[key]:
            chance -= outcome[0]
            if chance < 0:
                break
        _, state, reward, terminated = outcome
        self._path.append(state)
        return state, reward, terminated, False, {}


class GridWorld(Tabular):
    """One whose states lie on a map. A subclass gives `outcomes` and `cell`."""

    def __init__(
        self, layout: Sequence[str], n_states: int, n_actions: int, starts: list[int], render_mode: str | None
    ) -> None:
        super().__init__(n_states, n_actions, starts, render_mode)
        self.layout = layout

    @abstractmethod
    def cell(self, state: int) -> Cell:
        """Where on the map the state is."""

    def render(self) -> Any:
        return draw(self.render_mode, self.layout, [self.cell(state) for state in self._path])
