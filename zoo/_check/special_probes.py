"""The probes for an algorithm that needs goals, for one that needs a game, and for a language model."""

from typing import Any

import gymnasium as gym
import numpy as np

from envs.games import GameEnv, Position
from envs.language import TextTask

from .probe import N_ACTIONS, STATE_SIZE, Probe, Step

GOAL_SIZE = 2
GAME_LENGTH = 5


def wanted_goal(first_state: np.ndarray) -> np.ndarray:
    """Each episode has its own, which lies outside of all that can be reached."""
    return first_state[-GOAL_SIZE:] + 4


def outcome_for(step: Step, goal: np.ndarray) -> tuple[float, bool]:
    """The reward and `terminated` that the step has for this goal."""
    info = {"reward": step.reward, "terminated": step.terminated}
    arguments = step.next_state[:GOAL_SIZE], goal, info
    return GoalProbe.compute_reward(*arguments), GoalProbe.compute_terminated(*arguments)


class GoalProbe(Probe):
    """The achieved goal is the start of the state. A `Step` holds the reward before the goal's part."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        goals = gym.spaces.Box(-0.5, 6.5, (GOAL_SIZE,))
        self.observation_space = gym.spaces.Dict(
            observation=gym.spaces.Box(-0.5, 2.5, (STATE_SIZE,)), achieved_goal=goals, desired_goal=goals
        )
        self._goal = np.zeros(GOAL_SIZE, np.float32)

    @staticmethod
    def compute_reward(achieved_goal: np.ndarray, desired_goal: np.ndarray, info: dict) -> float:
        """It is not symmetric in the two goals, so a swap shows."""
        return info["reward"] + float(np.tanh(achieved_goal - desired_goal).sum())

    @staticmethod
    def compute_terminated(achieved_goal: np.ndarray, desired_goal: np.ndarray, info: dict) -> bool:
        return info["terminated"] or np.allclose(achieved_goal, desired_goal)

    def observe(self, state: np.ndarray) -> dict[str, np.ndarray]:
        return {"observation": state, "achieved_goal": state[:GOAL_SIZE], "desired_goal": self._goal}

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        state, info = super().reset(seed=seed)
        self._goal = wanted_goal(state)
        return self.observe(state), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        state, reward, terminated, truncated, info = super().step(action)
        info |= {"reward": reward, "terminated": terminated}
        reward = self.compute_reward(state[:GOAL_SIZE], self._goal, info)
        return self.observe(state), reward, terminated, truncated, info


class ProbeGame:
    """A position lists the moves so far, from 1, and then zeros. No move may be played twice in a row.

    The first move decides the game: 0 wins, 1 draws and 2 loses. The second decides how long it is.
    """

    n_moves, bounds, start = N_ACTIONS, (0, N_ACTIONS), (0,) * GAME_LENGTH

    def legal_moves(self, position: Position) -> list[int]:
        played = GAME_LENGTH - position.count(0)
        return [move for move in range(N_ACTIONS) if not played or move + 1 != position[played - 1]]

    def next_position(self, position: Position, move: int) -> Position:
        played = position.index(0)
        return (*position[:played], move + 1, *position[played + 1 :])

    def result(self, position: Position) -> int | None:
        return self.outcome(position) if position.count(0) <= position[1] % 2 else None

    def outcome(self, position: Position) -> int:
        """How the game will end for the player who moves next, once it has begun."""
        return (2 - position[0]) * (-1) ** (GAME_LENGTH - position.count(0))


class GameProbe(GameEnv):
    def __init__(self, *_: Any) -> None:
        super().__init__(ProbeGame())

    def observe(self, state: Any) -> Any:
        return state

    def draw_state(self, rng: np.random.Generator) -> Position:
        position = self.game.start
        for _ in range(rng.integers(GAME_LENGTH - 1)):
            position = self.game.next_position(position, int(rng.choice(self.game.legal_moves(position))))
        return position


class TextProbe(TextTask):
    """A prompt never comes twice, and each completion of it has a reward of its own."""

    def __init__(self, _table: bool, _continuous: bool, _masks: bool, report: Any, pay: float) -> None:
        super().__init__()
        self._report, self._pay = report, pay

    def observe(self, state: str) -> str:
        return state

    def draw_state(self, rng: np.random.Generator) -> str:
        return "".join(rng.choice(list("ab?"), rng.integers(12, 16)))

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, str]:
        prompt = self.draw_state(rng)
        return prompt, prompt

    def reward(self, completion: str, answer: str) -> float:
        reward = self._pay * np.random.default_rng(list(f"{answer} {completion}".encode())).normal(0.5, 2)
        self._report(Step(answer, completion, reward, answer, True, False, None))
        return reward
