"""The robot: the time of a step through our factory, against ManiSkill's own."""

import time
from argparse import Namespace
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv

from envs.robot import make_batched_stack_threecube_env
from envs.robot.loading import STACK_THREE_CUBE, build_task
from envs.robot.single import Robot

from .measuring import ratios, spread

_STEPS = 99  # Within one episode.


def _task() -> Any:
    return build_task(
        STACK_THREE_CUBE,
        obs_mode="state",
        control_mode="pd_ee_delta_pos",
        sim_backend="cpu",
        render_backend="none",
    )


def _maniskills_copy() -> Any:
    task = _task()
    from mani_skill.utils.wrappers.gymnasium import CPUGymWrapper

    return CPUGymWrapper(task)


def _milliseconds(env: Any, seed: int) -> float:
    actions = np.random.default_rng(seed).uniform(-1, 1, (_STEPS, *env.action_space.shape)).astype(np.float32)
    env.reset(seed=seed)
    start = time.perf_counter()
    for action in actions:
        env.step(action)
    return 1000 * (time.perf_counter() - start) / _STEPS


def run(options: Namespace) -> None:
    workers = partial(make_batched_stack_threecube_env, num_envs=2)
    pairs = {
        "two workers, against ManiSkill's CPUGymWrapper in Gymnasium's": (
            workers,
            partial(AsyncVectorEnv, [_maniskills_copy] * 2, context="spawn"),
        ),
        "one worker, against the bare task in this process": (make_batched_stack_threecube_env, _task),
        "the one-copy view, against the bare task": (Robot, _task),
    }
    for name, (make_ours, make_theirs) in pairs.items():
        with closing(make_ours()) as ours, closing(make_theirs()) as theirs:
            seeds = range(1, 4 * (options.repeats or 5) + 1)
            mine, others = zip(
                *[(_milliseconds(ours, s), _milliseconds(theirs, s)) for s in seeds], strict=True
            )
        print(f"{name}: {ratios(mine, others)}; ours {spread(mine, ' ms')}, theirs {spread(others, ' ms')}")
