"""Atari: steps a second on Pong beside the emulator's own, and the memory of training and of a resume."""

import json
import resource
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
from gymnasium.spaces import Discrete

from common import utils
from common.env import Env
from common.networks import choose_device
from common.replay import Replay

from .measuring import ZOO, command, on_one_core

PONG = "ALE/Pong-v5"
_BRIEF = ["--eval-every", 0, "--eval-episodes", 1, "--max-episode-steps", 500, "--quiet"]
_AT_ONCE = ["--steps", 1000, "--learning-starts", 0]
_RUNS = {"dqn": _AT_ONCE, "c51": _AT_ONCE, "rainbow": _AT_ONCE} | dict.fromkeys(
    ("pqn", "ppo", "a2c"), ("--steps", 2000)
)


def _random_play(env: Env, steps: int = 2000) -> float:
    """Steps a second."""
    env.reset(seed=1)
    start = time.perf_counter()
    for action in np.random.default_rng(1).integers(env.action_space.n, size=steps):
        if any(env.step(action)[2:4]):
            env.reset()
    return steps / (time.perf_counter() - start)


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _a_million_frames(env: Env) -> None:
    """The worst case for sharing frames: each is new."""
    config, before = utils.make_config("dqn", env=PONG), _peak_megabytes()
    replay = Replay(config.buffer_size, env.observation_space, Discrete(2), choose_device(config))
    state, _ = env.reset(seed=1)
    for step in range(config.buffer_size):
        next_state = np.roll(state, -1, axis=0)
        next_state[-1, 0, :4] = list(step.to_bytes(4))
        replay.add(state, 0, 0.0, next_state, False)
        state = next_state
    print(f"a replay buffer with {len(replay):,} stacked frames: {(_peak_megabytes() - before) / 1e3:.2f} GB")


def run(options: Namespace) -> None:
    with (
        on_one_core(),
        tempfile.TemporaryDirectory() as folder,
        utils.make_env(utils.make_config("dqn", env=PONG)) as env,
    ):
        alone = _random_play(env)
        print(f"random play: {alone:,.0f} steps a second")
        for algo, flags in _RUNS.items():
            memory = command([*ZOO, "train", algo, "--env", PONG, "--out", algo, *flags, *_BRIEF], folder)[1]
            summary = json.loads(Path(folder, algo, "results", "summary.json").read_text())
            speed = summary["steps"] / summary["train_seconds"]
            print(f"{algo}: {speed:,.0f} steps a second, {speed / alone:.2f}× random play; {memory:,.0f} MB")
        flags = ["--env", PONG, "--out", "run", "--steps", 20_000, "--learning-starts", 19_800, *_BRIEF]
        training = command([*ZOO, "train", "dqn", *flags], folder)[1]
        resuming = command([*ZOO, "resume", "run", "--steps", 20_200, "--quiet"], folder)[1]
        print(f"dqn after 20,000 steps: {training:,.0f} MB in training, {resuming:,.0f} MB on resume")
        _a_million_frames(env)
