"""A ManiSkill task with numpy arrays. Both backends and the single environment use it, so they agree."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from .._errors import BadInput
from .loading import blank_materials, build_task


class Simulation:
    """All parallel environments start together, and no episode ends before its time limit.

    ManiSkill would end an episode at its first success. The dense rewards are positive, so an agent would
    then get the highest return by stopping just before success.
    """

    def __init__(self, env_id: str, num_envs: int, **arguments: Any) -> None:
        self.task = build_task(env_id, num_envs=num_envs, **arguments)
        self._draws_nothing = arguments["render_backend"] == "none"
        self._stage_names: Sequence[str] = getattr(self.task, "stage_names", ())
        if not isinstance(self.task.single_action_space, gym.spaces.Box):
            self.task.close()
            raise BadInput(f"{env_id} has several robots or none, and the zoo controls exactly one.")
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, self.task.single_observation_space.shape)
        self.action_space = self.task.single_action_space

    def reset(self, seeds: Sequence[int]) -> np.ndarray:
        with blank_materials(self._draws_nothing):
            observations, _ = self.task.reset(seed=[seed % 2**32 for seed in seeds])
        self._succeeded, self._stage = np.zeros(len(seeds), bool), np.zeros(len(seeds), int)
        return _numpy(observations).astype(np.float32)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Observations, rewards and info. `is_success` and `stages` say what was achieved so far."""
        observations, rewards, _, _, found = self.task.step(np.array(actions, np.float32))
        info: dict[str, Any] = {}
        if "success" in found:
            info["is_success"] = self._succeeded = self._succeeded | _numpy(found["success"])
        if self._stage_names:
            self._stage = np.maximum(self._stage, _numpy(found["stage"]))
            info["stages"] = {name: self._stage > index for index, name in enumerate(self._stage_names)}
        return _numpy(observations).astype(np.float32), _numpy(rewards).astype(float), info

    def render(self) -> np.ndarray:
        return _numpy(self.task.render())


def _numpy(tensor: Any) -> np.ndarray:
    return tensor.cpu().numpy()


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
