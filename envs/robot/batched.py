"""Parallel environments: batched in one simulator on a GPU, or one per process on the CPU."""

import functools
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .._errors import BadInput, SimError
from .loading import STACK_THREE_CUBE
from .simulation import Simulation, draw_seed
from .single import Robot

MANY_WORKERS = 32


def make_batched_stack_threecube_env(
    *,
    env_id: str = STACK_THREE_CUBE,
    obs_mode: str = "state",
    control_mode: str = "pd_ee_delta_pos",
    sim_backend: str = "cpu",
    render_backend: str = "none",
    num_envs: int = 1,
    reward_mode: str = "normalized_dense",
    max_episode_steps: int | None = None,
) -> VectorEnv:
    """A Gymnasium vector environment with observations of shape (num_envs, D), in numpy on both backends.

    The step that ends the episodes starts the next ones. It gives their first observations, and has the last
    ones of the old episodes in `info["final_obs"]`. `env_id` may also be one of ManiSkill's own tasks.
    """
    for name, count in (
        ("num_envs", num_envs),
        ("max_episode_steps", 1 if max_episode_steps is None else max_episode_steps),
    ):
        if not isinstance(count, int | np.integer) or count < 1:
            raise BadInput(f"{name} must be a whole number of at least 1, not {count!r:.80}.")
    arguments = {
        "env_id": env_id,
        "obs_mode": obs_mode,
        "control_mode": control_mode,
        "reward_mode": reward_mode,
        "sim_backend": sim_backend,
        "render_backend": render_backend,
    }
    if sim_backend == "gpu":
        return OneSimulator(num_envs, max_episode_steps, arguments)
    if num_envs >= MANY_WORKERS:
        warnings.warn(
            f"The cpu backend starts {num_envs} processes, each with its own torch and simulator. "
            "More processes than cores are no faster. For many parallel environments, use sim_backend=gpu.",
            stacklevel=2,
        )
    if multiprocessing.current_process().daemon:
        raise BadInput(
            "The cpu backend starts processes, which a daemon process may not do. "
            "Start Dask's workers with DASK_DISTRIBUTED__WORKER__DAEMON=False."
        )
    return Workers(num_envs, max_episode_steps, arguments)


def single_action_space(env: Any) -> gym.Space:
    """The action space of one environment. Takes a vector environment or a single one."""
    return getattr(env, "single_action_space", env.action_space)


def _time_limit(given: int | None, env_id: str) -> int:
    limit = given or gym.spec(env_id).max_episode_steps
    if limit is None:
        raise BadInput(f"{env_id} has no time limit of its own. Give max_episode_steps.")
    return limit


class OneSimulator(VectorEnv):
    """The gpu backend."""

    def __init__(self, num_envs: int, time_limit: int | None, arguments: dict[str, Any]) -> None:
        self._simulation = simulation = Simulation(num_envs=num_envs, **arguments)
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space, self.single_action_space = (
            simulation.observation_space,
            simulation.action_space,
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._time_limit, self._steps = _time_limit(time_limit, arguments["env_id"]), 0
        self._rngs = [np_random()[0] for _ in range(num_envs)]

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict | None = None
    ) -> tuple[Any, dict]:
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, int) else seed
            self._rngs = [np_random(each)[0] for each in seeds]
        self._steps = 0
        return self._simulation.reset([draw_seed(rng) for rng in self._rngs]), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        observations, rewards, info = self._simulation.step(actions)
        self._steps += 1
        truncated = np.full(self.num_envs, self._steps >= self._time_limit)
        if truncated[0]:
            last = np.fromiter(observations, object, self.num_envs)  # An array of rows, as Gymnasium has it.
            info, observations = {"final_obs": last, "final_info": info}, self.reset()[0]
        return observations, rewards, np.zeros(self.num_envs, bool), truncated, self._with_masks(info)

    def close_extras(self, **_: Any) -> None:
        self._simulation.task.close()

    def _with_masks(self, info: dict[str, Any]) -> dict[str, Any]:
        """Gymnasium says under "_key" which environments have "key"."""
        nested = {key: self._with_masks(value) for key, value in info.items() if isinstance(value, dict)}
        return info | nested | {f"_{key}": np.ones(self.num_envs, bool) for key in info}


class Workers(AsyncVectorEnv):
    """The cpu backend. Whatever goes wrong in a call, Ctrl-C included, ends every worker."""

    def __init__(self, num_envs: int, time_limit: int | None, arguments: dict[str, Any]) -> None:
        make = partial(_make_copy, os.getpid(), time_limit, arguments)
        with self._guarded(), _without_main():
            super().__init__([make] * num_envs, context="spawn", autoreset_mode=AutoresetMode.SAME_STEP)

    def reset(self, **arguments: Any) -> Any:
        with self._guarded():
            return super().reset(**arguments)

    def step(self, actions: Any) -> Any:
        with self._guarded():
            return super().step(actions)

    def close_extras(self, *_: Any, **__: Any) -> None:
        """A worker has nothing to save, and asking a stuck worker to exit could block for ever."""
        for process in getattr(self, "processes", []):
            if process.pid is not None:
                process.kill()
                process.join()
        for pipe in filter(None, getattr(self, "parent_pipes", [])):
            pipe.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, EOFError | ConnectionError):
                raise SimError("One of the robot's worker processes was killed, or crashed.") from None
            raise


def _make_copy(parent: int, time_limit: int | None, arguments: dict[str, Any]) -> gym.Env:
    """The parent calls this first to get the spaces, so invalid arguments fail before a worker starts."""
    if os.getpid() != parent:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C, so that it can save first.
        os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")  # Before torch is imported.
    return gym.wrappers.TimeLimit(Robot(**arguments), _time_limit(time_limit, arguments["env_id"]))


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process would first run the user's script again, and a worker needs nothing from it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def batch_maker(env: gym.Env) -> Callable[..., Any] | None:
    """For a bare robot: makes parallel ones of its kind, given `num_envs` and `max_episode_steps`."""
    return (
        functools.partial(make_batched_stack_threecube_env, **env.arguments) if type(env) is Robot else None
    )
