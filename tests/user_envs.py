"""Environments as users write them. Tests name them by class and as user_envs.py:Class."""

import os
import random
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Counting(gym.Env):
    """Pays 1 a step, and shows how many steps it has made."""

    def __init__(self, length=3, continuous=False):
        self.length, self.calls, self.t = length, 0, 0
        self.observation_space = spaces.Discrete(length + 1)
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return 0, {}

    def step(self, action):
        self.calls += 1
        self.t += 1
        return self.t, 1.0, self.t == self.length, False, {}


class Forever(Counting):
    """One state that pays 1 a step. It never ends, unless given a length."""

    def __init__(self, length=None, continuous=False, render_mode=None):
        super().__init__(0, continuous)
        self.length = length

    def step(self, action):
        return 0, *super().step(action)[1:]

    def render(self):
        return np.full((8, 8, 3), self.t % 256, np.uint8)


class Spaced(gym.Env):
    """Any spaces, with a reward for the action. It insists on actions from its space."""

    def __init__(self, observations=None, actions=None, pay=lambda action: 0.0, length=1):
        self.observation_space = observations if observations is not None else spaces.Discrete(1)
        self.action_space = actions if actions is not None else spaces.Discrete(2)
        self.pay, self.length = pay, length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.t = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.t += 1
        return self.observation_space.sample(), self.pay(action), self.t == self.length, False, {}


class Walk(gym.Env):
    """A walk on a line. Its noise comes from `source`, and it may hand out one array again and again."""

    def __init__(self, source="own", overwrite=False, continuous=False):
        self.source, self.overwrite = source, overwrite
        self.observation_space = spaces.Box(-50, 50, (1,))
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(2)
        self.x = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x[:], self.t = 0, 0
        return self.x if self.overwrite else self.x.copy(), {}

    def step(self, action):
        draw = {"own": self.np_random.random, "numpy": np.random.random, "random": random.random}
        self.x += float(np.sum(action)) - draw.get(self.source, random.SystemRandom().random)()
        self.t += 1
        return self.x if self.overwrite else self.x.copy(), float(self.x[0]), self.t == 7, False, {}


class Faulty(Walk):
    """Goes wrong at one of its steps, unless a file named "mended" lies in the current folder."""

    def __init__(self, fault="crash", at=500, continuous=False):
        super().__init__(continuous=continuous)
        self.fault, self.at, self.calls = fault, at, 0

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.calls += 1
        if self.calls == self.at and not Path("mended").exists():
            match self.fault:
                case "nan":
                    observation[0] = np.nan
                case "inf":
                    reward = np.inf
                case "stray":
                    observation[0] = 51
                case "shape":
                    observation = np.zeros(2)
                case "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                case _:
                    raise ZeroDivisionError("the user's own bug")
        return observation, reward, *rest


class Slow(Counting):
    """Writes the ids of the processes that step it into a folder, and dawdles while that holds "wait"."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)

    def step(self, action):
        if self.calls == 20:
            (self.folder / str(os.getpid())).touch()
        if self.calls > 20 and (self.folder / "wait").exists():
            time.sleep(0.1)
        state, _, *rest = super().step(action)
        return state, action + self.np_random.random(), *rest


class Large(Spaced):
    """Observations near 1,000 and rewards near 100. The side of 1,000 says which action pays more."""

    def __init__(self):
        super().__init__(spaces.Box(990, 1010, (1,)))

    def reset(self, *, seed=None, options=None):
        self.shown, info = super().reset(seed=seed)
        return self.shown, info

    def step(self, action):
        return self.shown, 105.0 if action == (self.shown[0] > 1000) else 95.0, True, False, {}


class OldReset(Walk):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(-1, 1, (2,))

    def reset(self, **options):
        return np.zeros(2, np.float32)


class OldSignature(Walk):
    def reset(self):
        return self.x


class OldStep(Walk):
    def step(self, action):
        return self.x, 0.0, False, {}


class NoGymnasium:
    pass


class Spot(gym.Env):
    """A red spot is on the left or on the right. Naming its side pays 1, but action 2 does if `wait` is 1."""

    observation_space = gym.spaces.Dict(
        image=gym.spaces.Box(0, 255, (6, 6, 3), np.uint8), wait=gym.spaces.Box(0, 1, (1,))
    )
    action_space = gym.spaces.Discrete(3)

    @staticmethod
    def seen(row, side, wait):
        image = np.zeros((6, 6, 3), np.uint8)
        image[row : row + 3, 3 * side : 3 * side + 3, 0] = 255
        return {"image": image, "wait": np.float32([wait])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        row, side, wait = self.np_random.integers([4, 2, 2])
        self.right, self.observation = 2 if wait else side, self.seen(row, side, wait)
        return self.observation, {}

    def step(self, action):
        return self.observation, float(action == self.right), True, False, {}


class Coin(gym.Env):
    """Two tosses, each of which pays 0 or 1."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tosses = 0
        return 0, {}

    def step(self, action):
        self.tosses += 1
        return 1, float(self.np_random.integers(2)), self.tosses == 2, False, {}


class Lamp(gym.Env):
    """Say which half of the picture is lit."""

    def __init__(self, low=0, high=255, dtype=np.float32):
        self.observation_space = gym.spaces.Box(low, high, (1, 6, 6), dtype)
        self.action_space = gym.spaces.Discrete(2)
        self.low, self.high = low, high

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = int(self.np_random.integers(2))
        dark = self.low + (self.high - self.low) * 40 / 255
        self.picture = np.full((1, 6, 6), dark, self.observation_space.dtype)
        self.picture[..., 3 * self.side : 3 * self.side + 3] = self.high
        return self.picture, {}

    def step(self, action):
        return self.picture, float(action == self.side), True, False, {}
