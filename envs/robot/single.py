"""A single instance of a task, as an ordinary Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np

from .loading import STACK_THREE_CUBE
from .simulation import Simulation, draw_seed

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}


class Robot(gym.Env):
    """By default `render_backend` is "none". With a `render_mode` it is "gpu", or failing that the CPU."""

    metadata = _METADATA

    def __init__(
        self,
        env_id: str = STACK_THREE_CUBE,
        obs_mode: str = "state",
        control_mode: str = "pd_ee_delta_pos",
        reward_mode: str = "normalized_dense",
        sim_backend: str = "cpu",
        render_backend: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        self.arguments: dict[str, Any] = {
            "env_id": env_id,
            "obs_mode": obs_mode,
            "control_mode": control_mode,
            "reward_mode": reward_mode,
            "sim_backend": sim_backend,
            "render_backend": render_backend or ("gpu" if render_mode else "none"),
        }
        self.simulation = Simulation(num_envs=1, render_mode=render_mode, **self.arguments)
        self.observation_space, self.action_space = (
            self.simulation.observation_space,
            self.simulation.action_space,
        )
        self.spec = gym.registry.get(env_id)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self.simulation.reset([draw_seed(self.np_random)])[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, info = self.simulation.step(np.asarray(action)[None])
        return observations[0], float(rewards[0]), False, False, _first(info)

    def render(self) -> Any:
        return self.simulation.render()[0] if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self.simulation.task.close()


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {key: _first(value) if isinstance(value, dict) else bool(value[0]) for key, value in info.items()}
