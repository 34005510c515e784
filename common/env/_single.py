"""One environment, as an algorithm sees it."""

import inspect
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from envs._errors import SimError

from .._loading.environment import PORTING, EnvFactory, build
from .._seeding import Stream, derive, seeded_globals
from ..config import RunConfig
from ..errors import UsageError
from ._tracker import Tracker, joined


class Env(gym.Env):
    """A Gymnasium environment with simple spaces.

    Observations are a state index, a flat float32 vector or a dict of vectors. Actions are a number from 0 or
    a vector in [-1, 1]. It applies the time limit, gives each reset its own seed, and stops the run when the
    environment or the agent produces an unusable value. `raw` is the environment inside.

    `config`, `factory`, `tracker`, `another` and `replay` are for the runner. They are not public.
    """

    observation_space: Any
    action_space: Any

    def __init__(self, config: RunConfig, factory: EnvFactory | None = None) -> None:
        self.config, self.factory = config, factory
        with seeded_globals(config.seed, Stream.CONSTRUCTION):
            self.raw = build(config.env, config.env_args, factory)
        try:
            self.tracker = Tracker(config, self.raw)
            self._check_reset_takes_a_seed()
        except UsageError:
            self.raw.close()
            raise
        self.observation_space = self.tracker.observations.space
        self.action_space = self.tracker.actions.space
        self.action_space.seed(derive(config.seed, Stream.TRAINING))

    @property
    def time_limit(self) -> int:
        return self.tracker.time_limit

    @time_limit.setter
    def time_limit(self, steps: int) -> None:
        self.tracker.time_limit = steps

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        seed = self.tracker.next_seed() if seed is None else seed
        try:
            result = self.raw.reset(seed=seed, **({} if options is None else {"options": options}))
        except SimError as error:
            self.tracker.fail(str(error).rstrip("."))
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            self._refuse_old_style("reset() did not return (observation, info)")
        self.tracker.after_reset(seed, result[0])
        return self.tracker.state, result[1]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        raw_action = self.tracker.before_step(action)
        try:
            result = self.raw.step(raw_action)
        except SimError as error:
            self.tracker.fail(str(error).rstrip("."))
        if not isinstance(result, tuple | list) or len(result) != 5:
            self._refuse_old_style("step() did not return five values")
        return self.tracker.after_step(*result)

    def render(self) -> Any:
        return self.raw.render()

    def close(self) -> None:
        self.raw.close()

    def raw_observation(self, state: np.ndarray | dict[str, np.ndarray]) -> Any:
        """The environment's own observation that a vector, or a dict of them, stands for."""
        scale = self.tracker.observations.scale
        return gym.spaces.unflatten(self.raw.observation_space, joined(state) * scale)

    def another(self, *others: "Env") -> "Env":
        """A new environment of the same kind. It must share nothing with this one or the others."""
        new = Env(self.config, self.factory)
        if any(new.raw.unwrapped is other.raw.unwrapped for other in (self, *others)):
            raise UsageError(
                f"{self.config.env} gave the same object twice. It must make a new environment each time it "
                "is called: evaluation and each parallel environment need their own."
            )
        return new

    def replay(self, episode: dict[str, Any]) -> bool:
        """Plays a `Tracker.episode()` again. Says whether it came out the same."""
        if episode["seed"] is None:
            return True
        self.reset(seed=episode["seed"])
        for action in episode["actions"]:
            if self.tracker.over:
                return False
            self.step(action)
        return self.tracker.has_repeated(episode)

    def _check_reset_takes_a_seed(self) -> None:
        parameters = inspect.signature(self.raw.unwrapped.reset).parameters.values()
        if not any(
            parameter.name == "seed" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters
        ):
            self._refuse_old_style("reset() takes no seed")

    def _refuse_old_style(self, sign: str) -> NoReturn:
        step = self.tracker.tally.steps
        raise UsageError(f"{self.config.env} is in the old Gym style: at step {step}, {sign}. {PORTING}")
