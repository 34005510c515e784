"""Environments with goals, in the convention of Gymnasium-Robotics."""

from typing import Any

import gymnasium as gym
import numpy as np

from envs.bit_flip import GOAL_PARTS

from ..errors import UsageError
from ._observations import vector_encoder


def require_goals(env: gym.Env) -> None:
    space = env.observation_space
    if not isinstance(space, gym.spaces.Dict) or not set(GOAL_PARTS) <= set(space):
        raise UsageError(f"it has no goals. Its observations must be a Dict with {', '.join(GOAL_PARTS)}.")
    if not env.has_wrapper_attr("compute_reward"):
        raise UsageError("it has no method compute_reward(achieved_goal, desired_goal, info).")
    achieved, desired = (space[part] for part in GOAL_PARTS[1:])
    if gym.spaces.flatdim(achieved) != gym.spaces.flatdim(desired):
        raise UsageError(
            f"its achieved_goal cannot stand for a desired_goal: they are {achieved} and {desired}."
        )


class Goals:
    """Asks the environment what a step would have given with another goal."""

    def __init__(self, env: Any) -> None:
        require_goals(env)
        self._space = env.observation_space["achieved_goal"]
        self._scale = vector_encoder(self._space, lambda _: None).scale
        self._reward = env.get_wrapper_attr("compute_reward")
        judges = env.has_wrapper_attr("compute_terminated")
        self._terminated = env.get_wrapper_attr("compute_terminated") if judges else None

    def outcome(
        self, achieved: np.ndarray, desired: np.ndarray, info: dict, terminated: bool
    ) -> tuple[float, bool]:
        """The reward and `terminated`, for two goals as the agent sees them, and the step's own `info`.

        Where the environment has no `compute_terminated`, the step's own `terminated` stays.
        """
        arguments = self._raw(achieved), self._raw(desired), info
        if self._terminated:
            terminated = bool(self._terminated(*arguments))
        return np.asarray(self._reward(*arguments), float).item(), terminated

    def _raw(self, goal: np.ndarray) -> Any:
        numbers = goal * self._scale
        return gym.spaces.unflatten(
            self._space, numbers if self._space.dtype.kind == "f" else numbers.round()
        )
