"""Parallel environments that live in an environment's own vector form, as the robot's do."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from envs._errors import BadInput, SimError

from ..errors import UsageError
from ._parallel import Copies
from ._single import Env


class BatchedCopies(Copies):
    """Each row has a tracker for its seeds, checks and counts. All their episodes end together."""

    def __init__(self, first: Env, count: int, make_batch: Callable[..., Any]) -> None:
        super().__init__(first, 1)
        self.trackers += [copy.copy(first.tracker) for _ in range(count - 1)]
        self._batch = self._ask(make_batch, num_envs=count, max_episode_steps=first.time_limit)

    def replay(self, episodes: list[dict[str, Any]]) -> bool:
        if episodes[0]["seed"] is None:
            return True
        self._reset([episode["seed"] for episode in episodes])
        for actions in zip(*(episode["actions"] for episode in episodes), strict=True):
            self._step_each(actions, [True])
        return all(each.has_repeated(episode) for each, episode in zip(self.trackers, episodes, strict=True))

    def close(self) -> None:
        self._batch.close()

    def _step_each(self, actions: Sequence[Any], playing: Sequence[bool]) -> list[tuple]:
        if not all(playing):
            self.trackers[0].fail("The loop let one robot wait, but parallel robots can only step together")
        raw_actions = [each.before_step(action) for each, action in zip(self.trackers, actions, strict=True)]
        observations, *rest, info = self._ask(self._batch.step, np.array(raw_actions))
        rows = zip(self.trackers, info.get("final_obs", observations), *rest, strict=True)
        return [tracker.after_step(*row, {}) for tracker, *row in rows]

    def _reset_finished(self) -> None:
        if self.trackers[0].over:
            self._reset([tracker.next_seed() for tracker in self.trackers])

    def _reset(self, seeds: list[int]) -> None:
        observations, _ = self._ask(self._batch.reset, seed=seeds)
        for tracker, seed, observation in zip(self.trackers, seeds, observations, strict=True):
            tracker.after_reset(seed, observation)

    def _ask(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except BadInput as error:
            raise UsageError(str(error)) from None
        except SimError as error:
            self.trackers[0].fail(str(error).rstrip("."))
