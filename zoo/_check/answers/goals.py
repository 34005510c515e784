"""The problems as environments with goals, and one problem that only hindsight can solve."""

from typing import Any

import gymnasium as gym
import numpy as np

from .problems import END, Behaviour, Problem, ProblemEnv

# A state here is a wanted goal. Training only ever asks for goal 0, and action a reaches goal a + 1.
HINDSIGHT = Problem(
    "hindsight",
    "Training asks only for a goal that no action reaches. Afterwards, the agent is asked for the other two.",
    0.9,
    {goal: ([(0, END)], [(0, END)]) for goal in range(3)},
    best={1: 0, 2: 1},
)


class GoalProblemEnv(ProblemEnv):
    """But for `HINDSIGHT`, there is a single goal, so relabelling must leave every answer as it is."""

    def __init__(self, problem: Problem, continuous: bool, behaviour: Behaviour) -> None:
        super().__init__(problem, continuous, behaviour)
        goals = gym.spaces.Discrete(3 if problem is HINDSIGHT else 1)
        self.observation_space = gym.spaces.Dict(
            observation=self.observation_space, achieved_goal=goals, desired_goal=goals
        )

    def observe(self, state: int) -> dict[str, int]:
        wanted = state if self._problem is HINDSIGHT else 0
        return {"observation": state - wanted, "achieved_goal": 0, "desired_goal": wanted}

    def compute_reward(self, achieved_goal: int, desired_goal: int, info: dict) -> float:
        return float(achieved_goal == desired_goal) if self._problem is HINDSIGHT else info["reward"]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        observation, reward, terminated, truncated, _ = super().step(action)
        if self._problem is HINDSIGHT:
            observation["achieved_goal"] = 1 + int(np.ravel(action)[0] > 0)
        return observation, reward, terminated, truncated, {"reward": reward}
