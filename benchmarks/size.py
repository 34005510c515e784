"""Size: start-up, `zoo check`, ten times the steps, the replay buffer, and the memory of a resume."""

import json
import sys
import tempfile
import tracemalloc
from argparse import Namespace
from pathlib import Path

from common.runner.loading.algorithm import bundled_names

from .measuring import ZOO, command, ratios, spread


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for words, status in (
            (["train", "dqn", "--help"], 0),
            (["list"], 0),
            (["train", "dqn", "--lr", "-1"], 2),
        ):
            turns = [
                (
                    command([*ZOO, *words], folder, status)[0],
                    command([sys.executable, "-c", "import gymnasium"], folder)[0],
                )
                for _ in range(options.repeats or 5)
            ]
            mine, theirs = zip(*turns, strict=True)
            print(f"zoo {' '.join(words)}: {spread(mine, ' s')}, {ratios(mine, theirs)} importing Gymnasium")
        for algo in ("value_iteration", "q_learning", "sarsa", "monte_carlo"):
            print(
                f"zoo train {algo}: {command([*ZOO, 'train', algo, '--quiet'], folder)[0]:.1f} s", flush=True
            )

        for algo in bundled_names():
            print(f"zoo check {algo}: {command([*ZOO, 'check', algo], folder)[0]:.1f} s", flush=True)

        # Each step must be the same work in both runs, so DQN learns from the first and does not evaluate.
        same_work = {"dqn": ["--learning-starts", 0, "--eval-every", 0]}
        for algo, steps in (("q_learning", 50_000), ("dqn", 10_000), ("ppo", 30_000)):
            sizes = []
            for budget in (steps, 10 * steps):
                out = Path(folder, f"{algo}{budget}")
                flags = ["--steps", budget, "--checkpoint-seconds", 1, "--out", out, "--quiet"]
                seconds, memory = command([*ZOO, "train", algo, *flags, *same_work.get(algo, [])], folder)
                sizes.append(
                    (seconds, json.loads((out / "results/summary.json").read_text())["train_seconds"], memory)
                )
            whole, training, memory = (large / small for small, large in zip(*sizes, strict=True))
            print(
                f"{algo}, 10× the steps: command {whole:.1f}×, training {training:.1f}×, memory {memory:.2f}×"
            )
    _replay()
    resume_memory()


_WIDE = """
import gymnasium as gym, numpy as np

class Wide(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (2000,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.ones(2000, np.float32), {}

    def step(self, action):
        return self.reset()[0], 0.0, False, False, {}
"""


def resume_memory() -> None:
    """25,000 transitions of 16 kB each, in a buffer that is full and in one that is not."""
    for capacity in (25_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "wide.py").write_text(_WIDE)
            both = ["--env", "wide.py:Wide", "--quiet", "--steps"]
            flags = ["--buffer-size", capacity, "--learning-starts", 24_900, "--max-episode-steps", 50]
            training = command([*ZOO, "train", "dqn", *flags, "--out", "run", *both, 25_000], folder)[1]
            resuming = command([*ZOO, "resume", "run", *both, 25_100], folder)[1]
        print(
            f"400 MB in a replay buffer for {capacity:,}: peak memory {training:,.0f} MB in training, "
            f"{resuming:,.0f} MB on resume ({resuming / training:.2f}×)"
        )


def _replay() -> None:
    import torch
    from gymnasium.spaces import Box, Discrete

    from common.replay import Replay

    for name, size, actions, action_bytes in (
        ("CartPole", 4, Discrete(2), 8),
        ("HalfCheetah", 17, Box(-1, 1, (6,)), 24),
    ):
        tracemalloc.start()
        Replay(100_000, size, actions, torch.device("cpu"))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        # Two states, the action, the reward, terminated.
        needed = 100_000 * (2 * 4 * size + action_bytes + 4 + 1)
        print(f"replay buffer for {name}: {used / needed:.2f}× the bytes of its transitions")
