"""The environment on which the laws are tested. It is random, and reports every step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

N_STATES, STATE_SIZE, N_ACTIONS, ACTION_SIZE, N_GOALS = 6, 4, 3, 2, 3
TIME_LIMIT = 6
_END_CHANCE = 0.12


@dataclass(eq=False)
class Step:
    state: Any
    action: Any
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool
    previous: "Step | None"  # In the same episode.
    following: "Step | None" = None
    # The recording sets these.
    index: int = 0  # How many steps were played before it, over all parallel environments.
    calls: int = 0  # How many calls of the agent's networks came before it.
    moment: Any = None  # The agent's tables and weights when it was played.

    @property
    def done(self) -> bool:
        return self.terminated or self.truncated

    def so_far(self) -> list["Step"]:
        """The earlier steps of its episode, and this one."""
        return [*self.previous.so_far(), self] if self.previous else [self]

    def onwards(self) -> list["Step"]:
        """This step and the later ones of its episode."""
        return [self, *self.following.onwards()] if self.following else [self]


class Probe(gym.Env):
    """A vector state never comes twice, so a row of a batch shows which step it is from."""

    n_goals = N_GOALS

    def __init__(
        self, table: bool, continuous: bool, masks: bool, report: Callable[[Step], None], pay: float = 1.0
    ) -> None:
        self._table, self._masks, self._report, self._pay = table, masks, report, pay
        self.observation_space = (
            gym.spaces.Discrete(N_STATES) if table else gym.spaces.Box(-0.5, 2.5, (STATE_SIZE,))
        )
        self.action_space = (
            gym.spaces.Box(-1, 1, (ACTION_SIZE,)) if continuous else gym.spaces.Discrete(N_ACTIONS)
        )
        self._last: Step | None = None
        self._length = 0
        rng = np.random.default_rng(0)  # A planner's model. It need not be that of `step`.
        self.P = {
            state: [
                [
                    (chance, int(rng.integers(N_STATES)), rng.normal(-0.5), rng.random() < 0.25)
                    for chance in rng.dirichlet(np.ones(3))
                ]
                for _ in range(N_ACTIONS)
            ]
            for state in range(N_STATES * table)
        }

    def observe(self, state: Any) -> Any:
        return state

    def draw_state(self, rng: np.random.Generator) -> Any:
        return draw_state(rng, self._table)

    def goal_reached(self, state: np.ndarray, goal: int) -> bool:
        return reaches(state, goal)

    def scripted_action(self, state: np.ndarray) -> Any:
        return expert_action(state, self.action_space.shape != (), self._masks)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self._state, self._last, self._length = draw_state(self.np_random, self._table), None, 0
        return self._state, self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        rng = self.np_random
        self._length += 1
        reward, next_state = self._pay * float(rng.normal(0.2, 0.5)), draw_state(rng, self._table)
        terminated, truncated = rng.random() < _END_CHANCE, self._length == TIME_LIMIT
        step = Step(self._state, action, reward, next_state, terminated, truncated, self._last)
        if self._last:
            self._last.following = step
        self._state, self._last = next_state, step
        self._report(step)
        return next_state, reward, terminated, truncated, self._info()

    def _info(self) -> dict:
        return {"action_mask": legal_in(self._state)} if self._masks else {}


def legal_in(state: Any) -> np.ndarray:
    """The mask of a probe that has masks. One action is illegal in each state."""
    return np.arange(N_ACTIONS) != (state % N_ACTIONS if np.ndim(state) == 0 else int(state[1] + 0.5))


def expert_action(state: np.ndarray, continuous: bool, masks: bool) -> Any:
    """What the probe's expert does. It is a function of the state, so every label can be verified."""
    if continuous:
        return 0.8 * np.sin(2 * state[:ACTION_SIZE])
    preferences = state[[0, 2, 3]]
    return int(np.where(legal_in(state) | (not masks), preferences, -np.inf).argmax())


def draw_state(rng: np.random.Generator, table: bool) -> Any:
    return int(rng.integers(N_STATES)) if table else rng.uniform(-0.5, 2.5, STATE_SIZE).astype(np.float32)


def reaches(state: np.ndarray, goal: int) -> bool:
    return int(state[0] + 0.5) == goal
