"""Copies of the robot, which live in its own vector environment rather than one in each `Env`."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing

from envs._errors import BadInput, SimError
from envs.robot import make_batched_stack_threecube_env
from envs.robot.single import Robot

from ..errors import UsageError
from . import Copies, Env


def make_copies(first: Env, count: int) -> Copies:
    raw = first.raw.env if isinstance(first.raw, OrderEnforcing) else first.raw
    # Any other wrapper is the user's, and the vector environment would lack it.
    return _RobotCopies(first, count, raw.arguments) if type(raw) is Robot else Copies(first, count)


class _RobotCopies(Copies):
    """Each copy still has an `Env` for its seeds, checks and counts. All their episodes end together."""

    def __init__(self, first: Env, count: int, arguments: dict[str, Any]) -> None:
        super().__init__(first, 1)
        self._envs += [copy.copy(first) for _ in range(count - 1)]
        self._batch = self._ask(
            make_batched_stack_threecube_env, **arguments, num_envs=count, max_episode_steps=first.time_limit
        )

    def _step_each(self, actions: Sequence[Any], playing: Sequence[bool]) -> list[tuple]:
        if not all(playing):
            self._envs[0]._fail("The loop let a copy wait, but the robot's copies can only step together")
        raw_actions = [env._before_step(action) for env, action in zip(self._envs, actions, strict=True)]
        observations, *rest, info = self._ask(self._batch.step, np.array(raw_actions))
        rows = zip(self._envs, info.get("final_obs", observations), *rest, strict=True)
        return [env._after_step(*row, {}) for env, *row in rows]

    def _reset_finished(self) -> None:
        if self._envs[0]._over:
            self._reset([env._next_seed() for env in self._envs])

    def _reset(self, seeds: list[int]) -> None:
        observations, _ = self._ask(self._batch.reset, seed=seeds)
        for env, seed, observation in zip(self._envs, seeds, observations, strict=True):
            env._after_reset(seed, observation)

    def _replay(self, episodes: list[dict[str, Any]]) -> bool:
        if episodes[0]["seed"] is None:
            return True
        self._reset([episode["seed"] for episode in episodes])
        for actions in zip(*(episode["actions"] for episode in episodes), strict=True):
            self._step_each(actions, [True])
        return all(env._repeats(episode) for env, episode in zip(self._envs, episodes, strict=True))

    def _close(self) -> None:
        self._batch.close()

    def _ask(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except BadInput as error:
            raise UsageError(str(error)) from None
        except SimError as error:
            self._envs[0]._fail(str(error).rstrip("."))
