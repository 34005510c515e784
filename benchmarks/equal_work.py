"""Equal work: environment steps a second, the zoo against Stable-Baselines3, in turns on one thread."""

import time
from argparse import Namespace
from typing import Any

import stable_baselines3 as sb3
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise

import zoo

from .measuring import ratios, spread

_OFF_POLICY = {"hidden": (256, 256), "batch_size": 256, "learning_starts": 100, "n_envs": 1}
_PEER_OFF_POLICY = {"policy_kwargs": {"net_arch": [256, 256]}, "batch_size": 256, "learning_starts": 100}

# Environment, steps, our settings, the peer's.
WORK: dict[str, tuple[str, int, dict[str, Any], dict[str, Any]]] = {
    "dqn": (
        "CartPole-v1",
        15_000,
        {
            "hidden": (64, 64),
            "batch_size": 128,
            "train_every": 4,
            "learning_starts": 100,
            "target_every": 500,
            "double": False,
            "n_step": 1,
            "huber_delta": 1,
            "lr": 2.5e-4,
            "epsilon_fraction": 0.1,
            "buffer_size": 10_000,
        },
        {
            "batch_size": 128,
            "train_freq": 4,
            "learning_starts": 100,
            "target_update_interval": 500,
            "learning_rate": 2.5e-4,
            "buffer_size": 10_000,
        },
    ),
    "ppo": (
        "CartPole-v1",
        61_440,
        {
            "hidden": (64, 64),
            "n_envs": 8,
            "rollout_steps": 128,
            "epochs": 4,
            "batch_size": 256,
            "lr": 3e-4,
            "normalize_observations": False,
            "normalize_returns": False,
        },
        {"n_steps": 128, "n_epochs": 4, "batch_size": 256},
    ),
    "td3": (
        "HalfCheetah-v5",
        800,
        _OFF_POLICY,
        _PEER_OFF_POLICY | {"action_noise": NormalActionNoise([0] * 6, 0.1)},
    ),
    "sac": ("HalfCheetah-v5", 600, _OFF_POLICY, _PEER_OFF_POLICY),
}


def ours(algo: str, seed: int, steps: int) -> float:
    env, _, settings, _ = WORK[algo]
    run = zoo.train(
        algo, env, steps=steps, seed=seed, eval_every=0, eval_episodes=1, save=False, quiet=True, **settings
    )
    return run.summary["steps"] / run.summary["train_seconds"]


def peer(algo: str, seed: int, steps: int) -> float:
    env, _, settings, options = WORK[algo]
    envs = make_vec_env(env, settings.get("n_envs", 1))
    model = getattr(sb3, algo.upper())("MlpPolicy", envs, seed=seed, device="cpu", **options)
    start = time.perf_counter()
    model.learn(steps)
    return model.num_timesteps / (time.perf_counter() - start)


def run(options: Namespace) -> None:
    torch.set_num_threads(1)
    for algo in options.algos:
        env, steps, _, _ = WORK[algo]
        ours(algo, 0, 150), peer(algo, 0, 150)  # Both sides import more on first use.
        turns = [
            (ours(algo, seed, steps), peer(algo, seed, steps))
            for seed in range(1, (options.repeats or 5) + 1)
        ]
        mine, theirs = zip(*turns, strict=True)
        print(
            f"{algo} on {env}: {ratios(mine, theirs)}; ours {spread(mine)}, theirs {spread(theirs)}",
            flush=True,
        )
