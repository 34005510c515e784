"""The environment as an algorithm sees it: one copy, or several that step together."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from envs._errors import SimError

from .._loading.algorithm import algorithm_of
from .._loading.environment import PORTING, EnvFactory, build, own_time_limit
from .._messages import warn
from .._seeding import Stream, advance, derive, seeded_globals
from ..config import RunConfig
from ..errors import RunError, UsageError
from ._actions import BadAction
from ._fit import adapt
from ._observations import BadObservation

_DEFAULT_TIME_LIMIT = 1000


@dataclass
class _Tally:
    """What all the copies of one run have played."""

    steps: int = 0
    resets: int = 0
    episodes: int = 0
    # Episode, step, reward, length.
    finished: list[tuple[int, int, float, int]] = field(default_factory=list)


def stack(rows: Sequence[Any]) -> Any:
    """The rows as one array with a new first axis. Dicts of arrays become one dict of such arrays."""
    if isinstance(rows[0], dict):
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return np.array(rows)


def _joined(state: Any) -> Any:
    return np.concatenate(list(state.values())) if isinstance(state, dict) else state


class Env(gym.Env):
    """A Gymnasium environment with tidy spaces.

    Observations are a state index, a flat float32 vector or a dict of vectors. Actions are a number from 0 or
    a vector in [-1, 1]. It applies the time limit, gives each reset a seed of its own, counts what is played,
    and stops the run when the environment or the agent produces something unusable. `raw` is the environment
    inside.
    """

    observation_space: Any
    action_space: Any

    def __init__(self, config: RunConfig, factory: EnvFactory | None = None) -> None:
        self._config, self._factory = config, factory
        self._tally = _Tally()
        self._where = ""  # Says in messages which copy this is.
        self._strayed = False
        with seeded_globals(config.seed, Stream.CONSTRUCTION):
            self.raw = build(config.env, config.env_args, factory)
        try:
            self._observations, self._actions = adapt(
                algorithm_of(config), self.raw, config.env, getattr(config, "bins", None), self._report_stray
            )
            self._check_reset_takes_a_seed()
        except UsageError:
            self.raw.close()
            raise
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        self.action_space.seed(derive(config.seed, Stream.TRAINING))
        self.time_limit = config.max_episode_steps or own_time_limit(self.raw) or _DEFAULT_TIME_LIMIT
        self._first_seed = derive(config.seed, Stream.TRAINING)
        # The current episode, or else the last one.
        self._seed: int | None = None
        self._history: list[Any] = []
        self._state: Any = None
        self._return = 0.0
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        seed = self._next_seed() if seed is None else seed
        try:
            result = self.raw.reset(seed=seed, **({} if options is None else {"options": options}))
        except SimError as error:
            self._fail(str(error).rstrip("."))
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            self._refuse_old_style("reset() did not return (observation, info)")
        self._after_reset(seed, result[0])
        return self._state, result[1]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        raw_action = self._before_step(action)
        try:
            result = self.raw.step(raw_action)
        except SimError as error:
            self._fail(str(error).rstrip("."))
        if not isinstance(result, tuple | list) or len(result) != 5:
            self._refuse_old_style("step() did not return five values")
        return self._after_step(*result)

    def render(self) -> Any:
        return self.raw.render()

    def close(self) -> None:
        self.raw.close()

    def raw_observation(self, state: np.ndarray | dict[str, np.ndarray]) -> Any:
        """The environment's own observation that a vector, or a dict of them, stands for."""
        return gym.spaces.unflatten(self.raw.observation_space, _joined(state) * self._observations.scale)

    def _next_seed(self) -> int:
        self._tally.resets += 1
        return advance(self._first_seed, self._tally.resets - 1)

    def _after_reset(self, seed: int, observation: Any) -> None:
        self._seed, self._history, self._return, self._over = seed, [], 0.0, False
        self._state = self._encode(observation)

    def _before_step(self, action: Any) -> Any:
        """Gives the environment's own action."""
        self._tally.steps += 1
        if self._over:
            self._fail(
                "The loop stepped an episode that was over (`terminated or truncated`) without a reset"
            )
        raw_action = self._decode(action)
        self._history.append(action if type(action) is int else np.array(action))
        return raw_action

    def _after_step(
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: dict
    ) -> tuple[Any, float, bool, bool, dict]:
        self._state = self._encode(observation)
        try:
            reward = float(reward if not isinstance(reward, np.ndarray) else reward.item())
        except (TypeError, ValueError):
            self._fail(f"The environment gave the reward {reward!r:.80}, which is not a number")
        if not math.isfinite(reward):
            self._fail(f"The environment gave {'a NaN' if math.isnan(reward) else 'an infinite'} reward")
        self._return += reward
        terminated, truncated = bool(terminated), bool(truncated) or len(self._history) >= self.time_limit
        if terminated or truncated:
            self._over, tally = True, self._tally
            tally.episodes += 1
            tally.finished.append((tally.episodes, tally.steps, self._return, len(self._history)))
        return self._state, reward, terminated, truncated, info

    def _another(self, *others: "Env") -> "Env":
        """A new environment of the same kind."""
        copy = Env(self._config, self._factory)
        if any(copy.raw.unwrapped is other.raw.unwrapped for other in (self, *others)):
            raise UsageError(
                f"{self._config.env} gave the same object twice. It must make a new environment each time it "
                "is called: evaluation and each of the n_envs copies need their own."
            )
        return copy

    def _episode(self) -> dict[str, Any]:
        """Enough to play the current episode again, and to know whether that worked."""
        return {"seed": self._seed, "actions": self._history, "state": self._state, "return": self._return}

    def _replay(self, episode: dict[str, Any]) -> bool:
        if episode["seed"] is None:
            return True
        self.reset(seed=episode["seed"])
        for action in episode["actions"]:
            if self._over:
                return False
            self.step(action)
        return self._repeats(episode)

    def _repeats(self, episode: dict[str, Any]) -> bool:
        same_state = np.array_equal(_joined(self._state), _joined(episode["state"]))
        return same_state and self._return == episode["return"]

    def _encode(self, observation: Any) -> Any:
        try:
            return self._observations.encode(observation)
        except BadObservation as problem:
            self._fail(f"The environment gave {problem}")

    def _decode(self, action: Any) -> Any:
        try:
            return self._actions.decode(action)
        except BadAction as problem:
            self._fail(f"The agent chose {problem}")

    def _report_stray(self, problem: str) -> None:
        if not self._strayed:
            self._strayed = True
            warn(
                f"At step {self._tally.steps}{self._where} the environment gave {problem}. Widen its bounds."
            )

    def _fail(self, problem: str) -> NoReturn:
        raise RunError(f"{problem}, at step {self._tally.steps}{self._where}.") from None

    def _check_reset_takes_a_seed(self) -> None:
        parameters = inspect.signature(self.raw.unwrapped.reset).parameters.values()
        if not any(
            parameter.name == "seed" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters
        ):
            self._refuse_old_style("reset() takes no seed")

    def _refuse_old_style(self, sign: str) -> NoReturn:
        step = self._tally.steps
        raise UsageError(f"{self._config.env} is in the old Gym style: at step {step}, {sign}. {PORTING}")


class Copies:
    """Several copies of an environment that step together. Each array has one row for each copy.

    `states` is where the copies are now. A copy whose episode ends starts the next one at once, so after such
    a step its row of `states` is the new episode's first state, while `step` returns the old one's last.
    """

    def __init__(self, first: Env, count: int) -> None:
        self._envs = [first]
        for _ in range(count - 1):
            self._envs.append(first._another(*self._envs))
            self._envs[-1]._tally = first._tally
        self.observation_space, self.action_space = first.observation_space, first.action_space
        self.states: Any = np.empty(0)

    def __len__(self) -> int:
        return len(self._envs)

    def step(
        self, actions: np.ndarray, playing: np.ndarray | None = None
    ) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """Gives next states, rewards, terminated and truncated.

        A copy for which `playing` is false waits where it is: it gets no reward, and counts no step.
        """
        if len(actions) != len(self._envs):
            self._envs[0]._fail(f"The agent chose {len(actions)} actions for {len(self._envs)} copies")
        rows = actions.tolist() if isinstance(actions, np.ndarray) and actions.ndim == 1 else actions
        results = self._step_each(rows, [True] * len(rows) if playing is None else playing)
        next_states, rewards, terminated, truncated, _ = zip(*results, strict=True)
        self._start_episodes()
        return stack(next_states), np.array(rewards, np.float32), np.array(terminated), np.array(truncated)

    def _step_each(self, actions: Any, playing: Any) -> list[tuple]:
        return [
            env.step(action) if plays else (env._state, 0.0, False, False, {})
            for env, action, plays in zip(self._envs, actions, playing, strict=True)
        ]

    def _start_episodes(self) -> None:
        self._reset_finished()
        self.states = stack([env._state for env in self._envs])

    def _reset_finished(self) -> None:
        for env in self._envs:
            if env._over:
                env.reset()

    def _replay(self, episodes: list[dict[str, Any]]) -> bool:
        return all(env._replay(episode) for env, episode in zip(self._envs, episodes, strict=True))

    def _close(self) -> None:
        """All but the first, which is its maker's to close."""
        for env in self._envs[1:]:
            env.close()
