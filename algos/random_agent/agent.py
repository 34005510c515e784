"""An agent that learns nothing. It shows all that the runner needs: a constructor, MODEL and `act`."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from common.env import Env

from .config import Config


class Agent:
    MODEL = ()

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.action_space = env.action_space

    def act(self, state: Any) -> Any:
        if isinstance(self.action_space, Discrete):
            return int(self.rng.integers(self.action_space.n))
        return self.rng.uniform(-1, 1, self.action_space.shape).astype(np.float32)
