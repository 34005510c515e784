"""An agent that learns nothing. The runner needs only its constructor, MODEL and `act`."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from common.env import Env
from common.masks import Mask, random_action

from .config import Config


class Agent:
    MODEL = ()

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.action_space = env.action_space

    def act(self, state: Any, mask: Mask = None) -> Any:
        if isinstance(self.action_space, Discrete):
            return random_action(int(self.action_space.n), mask, self.rng)
        return self.rng.uniform(-1, 1, self.action_space.shape).astype(np.float32)

    def action_probabilities(self, state: Any, mask: Mask = None) -> np.ndarray | None:
        if not isinstance(self.action_space, Discrete):
            return None
        legal = np.ones(self.action_space.n) if mask is None else mask
        return legal / legal.sum()
