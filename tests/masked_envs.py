"""Environments with illegal actions, in each convention. They raise an error when one is played."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

CONVENTIONS = ("info", "observation", "method")


class Boxes(gym.Env):
    """Four boxes, each to be opened once. One is open from the start, so every legal episode returns 3."""

    action_space = spaces.Discrete(4)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, convention="info", ends=True, render_mode=None):
        self.convention, self.ends = convention, ends
        self.observation_space = spaces.MultiBinary(4)
        if convention == "observation":
            self.observation_space = spaces.Dict(
                observation=spaces.MultiBinary(4), action_mask=spaces.Box(0, 1, (4,), np.float32)
            )
        if convention == "method":
            self.action_masks = lambda: (self.opened == 0).tolist()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.opened = np.eye(4, dtype=np.int8)[self.np_random.integers(4)]
        return self.observe()

    def step(self, action):
        assert not self.opened[action], f"box {action} is already open"
        self.opened[action] = 1
        observation, info = self.observe()
        return observation, 1.0, bool(self.ends and self.opened.all()), False, info

    def observe(self):
        if self.convention == "observation":
            return {"observation": self.opened.copy(), "action_mask": np.float32(1) - self.opened}, {}
        return self.opened.copy(), {"action_mask": 1 - self.opened} if self.convention == "info" else {}

    def render(self):
        return np.zeros((8, 8, 3), np.uint8)


class Toll(gym.Env):
    """From state 0 every action leads to state 1 for nothing. There, only action 1 is legal, and costs 1.

    So V(1) = −1 and V(0) = −γ. `P` says that the illegal actions would pay 5, or with `gaps` leaves them out.
    """

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(3)
    initial_state_distrib = (1.0, 0.0)

    def __init__(self, gaps=False, mask=(0, 1, 0)):
        self.mask = mask
        self.P = {0: {action: [(1.0, 1, 0.0, False)] for action in range(3)}, 1: {1: [(1.0, 0, -1.0, True)]}}
        if not gaps:
            self.P[1] |= {action: [(1.0, 0, 5.0, True)] for action in (0, 2)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return 0, {}  # Without a mask, every action is legal.

    def step(self, action):
        assert self.state == 0 or action == 1, f"action {action} is illegal"
        ((_, self.state, reward, terminated),) = self.P[self.state][int(action)]
        return self.state, reward, terminated, False, {} if terminated else {"action_mask": self.mask}


class Lenient(Boxes):
    """Opening a box twice is illegal, and pays nothing."""

    def step(self, action):
        if self.opened[action]:
            return self.observe()[0], 0.0, False, False, self.observe()[1]
        return super().step(action)
