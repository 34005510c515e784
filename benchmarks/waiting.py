"""Waiting: our default runs against Stable-Baselines3 with RL Baselines3 Zoo's tuned settings."""

import math
import sys
import tempfile
import time
from argparse import Namespace
from statistics import median
from typing import Any, NamedTuple

import gymnasium as gym
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise

import zoo
from common._runs.steps import make_config
from common._seeding import Stream, advance, derive

from .measuring import ZOO, command, spread

FIRST_SEED = 21  # The defaults were tuned on seeds 1 to 20.

# The score to reach, steps, copies, settings.
PEER: dict[str, tuple[float, int, int, dict[str, Any]]] = {
    "dqn": (
        475,
        50_000,
        1,
        {
            "policy_kwargs": {"net_arch": [256, 256]},
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "buffer_size": 100_000,
            "learning_starts": 1000,
            "train_freq": 256,
            "gradient_steps": 128,
            "target_update_interval": 10,
            "exploration_final_eps": 0.04,
            "exploration_fraction": 0.16,
        },
    ),
    "ppo": (
        475,
        100_000,
        8,
        {
            "n_steps": 32,
            "batch_size": 256,
            "n_epochs": 20,
            "gamma": 0.98,
            "gae_lambda": 0.8,
            "learning_rate": lambda left: 1e-3 * left,
            "clip_range": lambda left: 0.2 * left,
        },
    ),
    "td3": (
        -200,
        20_000,
        1,
        {
            "gamma": 0.98,
            "buffer_size": 200_000,
            "learning_starts": 10_000,
            "action_noise": NormalActionNoise([0], 0.1),
        },
    ),
    "sac": (-200, 20_000, 1, {"learning_rate": 1e-3}),
}


class Result(NamedTuple):
    seconds: float  # Training, and the evaluations by which a best model is chosen.
    score: float
    first_seconds: float  # Until ten evaluation episodes first reach the score; infinite if they never do.


class Evaluations(BaseCallback):
    """Evaluates the peer as the zoo does: as often, on the same episodes, with the same choice of model."""

    def __init__(self, config: Any, every: int, aim: float, whole: bool) -> None:
        super().__init__()
        self.config, self.every, self.aim, self.whole = config, every, aim, whole
        self.history: list[tuple[float, float]] = []
        self.best: dict[str, torch.Tensor] | None = None

    def score(self, episodes: int, stream: Stream) -> float:
        env, total = gym.make(self.config.env), 0.0
        for episode in range(episodes):
            observation, _ = env.reset(seed=advance(derive(self.config.seed, stream), episode))
            done = False
            while not done:
                observation, reward, terminated, truncated, _ = env.step(
                    self.model.predict(observation, deterministic=True)[0]
                )
                total, done = total + float(reward), terminated or truncated
        return total / episodes

    def seconds(self) -> float:
        return time.perf_counter() - self.start

    def _on_training_start(self) -> None:
        self.start = time.perf_counter()

    def _on_step(self) -> bool:
        # Evaluations that choose no model are off the clock, so none is needed after the first success.
        needed = self.config.keep == "best" or first_reach(self.history, self.aim) == math.inf
        if needed and self.num_timesteps >= (len(self.history) + 1) * self.every:
            before = time.perf_counter()
            mean = self.score(self.config.interim_episodes, Stream.INTERIM)
            if self.config.keep == "last":
                self.start += time.perf_counter() - before
            elif all(mean >= earlier for _, earlier in self.history):
                self.best = {
                    name: weights.clone() for name, weights in self.model.policy.state_dict().items()
                }
            self.history.append((self.seconds(), mean))
            return self.whole or mean < self.aim
        return True


def first_reach(history: list[tuple[float, float]], score: float) -> float:
    return next((seconds for seconds, mean in history if mean >= score), math.inf)


def ours(algo: str, seed: int) -> Result:
    run = zoo.train(algo, seed=seed, save=False, quiet=True)
    history = [(row["seconds"], row["mean"]) for row in run._evaluations]
    return Result(run.summary["train_seconds"], run.summary["eval_mean"], first_reach(history, PEER[algo][0]))


def peer(algo: str, seed: int, whole: bool) -> Result:
    """Unless `whole`, it stops where it first reaches the score."""
    score, steps, copies, settings = PEER[algo]
    config = make_config(algo, seed=seed)
    model = getattr(sb3, algo.upper())(
        "MlpPolicy", make_vec_env(config.env, copies), seed=seed, device="cpu", **settings
    )
    evaluations = Evaluations(config, config.eval_every or config.steps // 10, score, whole)
    model.learn(steps, evaluations)
    seconds = evaluations.seconds()
    if evaluations.best:
        model.policy.load_state_dict(evaluations.best)
    return Result(
        seconds,
        evaluations.score(config.eval_episodes, Stream.FINAL),
        first_reach(evaluations.history, score),
    )


def run(options: Namespace) -> None:
    torch.set_num_threads(1)
    for algo in options.algos:
        seeds = range(FIRST_SEED, FIRST_SEED + (options.repeats or 10))
        whole = options.whole or len(seeds)
        mine, theirs = [], []
        for index, seed in enumerate(seeds):
            mine.append(ours(algo, seed))
            theirs.append(peer(algo, seed, index < whole))
            print(f"  {algo}, seed {seed}: ours {mine[-1]}, theirs {theirs[-1]}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            command_seconds, _ = command([*ZOO, "train", algo, "--quiet"], folder)
        solved = [
            f"{sum(result.score >= PEER[algo][0] for result in side)} of {len(side)}"
            for side in (mine, theirs[:whole])
        ]
        print(f"{algo}: ours ends at the score on {solved[0]} seeds, theirs on {solved[1]}")
        for name, field, peers in (
            ("whole run", "seconds", theirs[:whole]),
            ("first at the score", "first_seconds", theirs),
        ):
            a, b = ([getattr(result, field) for result in side] for side in (mine, peers))
            print(
                f"  {name}: {median(b) / median(a):.3g}× less; "
                f"ours {spread(a, ' s')}, theirs {spread(b, ' s')}"
            )
        print(f"  our whole command: {command_seconds:.1f} s", flush=True)
