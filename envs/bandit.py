"""The ten-armed testbed: Sutton and Barto, section 2.3. With drift, their exercise 2.5."""

from typing import Any

import gymnasium as gym
import numpy as np

from ._drawing import draw_bars
from ._errors import check_number
from ._tabular import METADATA, Model
from ._world import State, World


class Bandit(gym.Env):
    """Each episode is one pull. The arms' means come from N(`mean`, 1), and rewards from N(arm's mean, 1).

    After each pull, every mean takes a normally distributed step with the standard deviation `drift`.
    A reset with a seed draws new arms, and a reset without one keeps them. `info["regret"]` is how far the
    pulled arm's mean is below the best one's. `P` holds the present means.
    """

    metadata = METADATA

    def __init__(
        self, arms: int = 10, mean: float = 0.0, drift: float = 0.0, render_mode: str | None = None
    ) -> None:
        check_number("arms", arms, 2, 1000, whole=True)
        check_number("mean", mean, -(10**6), 10**6)
        check_number("drift", drift, 0, 10**6)
        self.arms, self.mean, self.drift, self.render_mode = arms, mean, drift, render_mode
        self.observation_space = gym.spaces.Discrete(1)
        self.action_space = gym.spaces.Discrete(arms)
        self._world = World(self._draw_arms, self._drifted)
        self._pulled: int | None = None

    @property
    def means(self) -> np.ndarray:
        return self._world.state["means"]

    @property
    def P(self) -> Model:
        return {0: {arm: [(1.0, 0, mean, True)] for arm, mean in enumerate(self.means.tolist())}}

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._world.reset(seed)
        self._pulled = None
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        if not 0 <= action < self.arms:
            raise ValueError(f"The action {action} is not in {self.action_space}.")
        self._pulled, means = int(action), self.means
        self._world.step()
        reward = float(self.np_random.normal(means[action]))
        return 0, reward, True, False, {"regret": float(means.max() - means[action])}

    def render(self) -> Any:
        bars = {f"arm {arm}": mean for arm, mean in enumerate(self.means.tolist())}
        reach = np.ceil(abs(self.means).max())
        return draw_bars(self.render_mode, bars, self._pulled, -reach, reach)

    def _draw_arms(self, seed: int) -> State:
        rng = np.random.default_rng([seed, 1])  # Another stream than that of the rewards.
        return {"means": rng.normal(self.mean, 1, self.arms), "seed": int(rng.integers(2**63))}

    def _drifted(self, state: State) -> State:
        """The drift has its own seed, so parallel environments of one world drift alike."""
        if not self.drift:
            return state
        rng = np.random.default_rng(state["seed"])
        return {"means": rng.normal(state["means"], self.drift), "seed": int(rng.integers(2**63))}
