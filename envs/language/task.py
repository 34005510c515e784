"""What every task for a language model shares."""

from typing import Any

import gymnasium as gym
import numpy as np

_LONGEST = 100_000


class _AnyText(gym.spaces.Text):
    """Gymnasium's own space holds only letters and digits, and a model can write any character."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length


class TextTask(gym.Env):
    """An episode is one prompt and one completion. A subclass writes `problem` and `reward`.

    `reset(options={"held_out": True})` asks for a problem that training never sees.
    """

    def __init__(self) -> None:
        self.observation_space = _AnyText(_LONGEST)
        self.action_space = _AnyText(_LONGEST, min_length=0)

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, Any]:
        """A prompt, and whatever `reward` needs to judge a completion of it. Draw only from `rng`."""
        raise NotImplementedError

    def reward(self, completion: str, answer: Any) -> float:
        raise NotImplementedError

    def info(self, completion: str, answer: Any) -> dict[str, Any]:
        """What an evaluation should count, such as `is_success`."""
        return {}

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[str, dict]:
        super().reset(seed=seed)
        self._prompt, self._answer = self.problem(self.np_random, bool(options and options.get("held_out")))
        return self._prompt, {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict]:
        return self._prompt, self.reward(action, self._answer), True, False, self.info(action, self._answer)
