"""Asks a trained agent about observations of the picture's own choosing."""

import math
import time
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from common._seeding import Stream, advance, derive, seeded_globals
from common.env import Env
from common.masks import Mask

from ..training.evaluation import play

_PROBES = 8  # Questions after which the pace is known.


class TooSlow(Exception):
    """The agent would need more time than the picture has."""


class Questions:
    """`run` is a `Run`. An agent with a memory answers each as if its episode began there."""

    def __init__(self, run: Any, env: Env, patience: float) -> None:
        self._run, self._env, self._patience = run, env, patience
        self.space: Any = env.raw.observation_space
        self.actions: Any = env.raw.action_space
        self.uses_masks = env.tracker.masks.used
        self._masks: dict[int, Mask] = {}  # Of the numbered states that `episodes` has met.
        self._start, self._asked, self._planned = time.process_time(), 0, 0

    def plan(self, count: int) -> None:
        """Says how many actions will be asked for, so that a slow agent is given up early."""
        self._start, self._asked, self._planned = time.process_time(), 0, count

    def action(self, observation: Any) -> Any:
        self._asked += 1
        taken = time.process_time() - self._start
        if self._asked > _PROBES and taken / self._asked * self._planned > 2 * self._patience:
            raise TooSlow
        return self._run.act(*self._afresh(observation))

    def value(self, observation: Any) -> float:
        """NaN where the agent has no values."""
        value = self._run.value(*self._afresh(observation))
        return math.nan if value is None else value

    def at_start(self) -> dict[str, np.ndarray]:
        """A number for each action in the first state, by what it means."""
        self._env.reset(seed=derive(0, Stream.FINAL))
        self._run.reset()
        seen = self._env.tracker.observation, self._env.mask
        answers = {
            "value": self._run.action_values(*seen),
            "probability": self._run.action_probabilities(*seen),
        }
        return {name: numbers for name, numbers in answers.items() if numbers is not None}

    def episodes(self, count: int, most_steps: int | None = None) -> list[list[Any]]:
        """The observations of each. A slow agent plays fewer."""
        paths: list[list[Any]] = []
        deadline = time.process_time() + self._patience
        with seeded_globals(0, Stream.FINAL):
            for number in range(count):
                paths.append([])
                for _ in play(self._env, self._run.agent, advance(derive(0, Stream.FINAL), number)):
                    observation = self._env.tracker.observation
                    paths[-1].append(
                        observation if isinstance(self.space, Discrete) else np.array(observation)
                    )
                    if isinstance(self.space, Discrete):
                        self._masks.setdefault(int(observation), self._env.mask)
                    if time.process_time() > deadline:
                        return paths
                    if len(paths[-1]) == most_steps:
                        break
        return paths

    def _afresh(self, observation: Any) -> tuple[Any, Mask]:
        self._run.reset()
        if not self.uses_masks:
            return observation, None
        mask = self._masks.get(int(observation)) if isinstance(self.space, Discrete) else None
        return observation, np.ones(self._env.action_space.n, bool) if mask is None else mask
