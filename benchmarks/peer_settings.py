"""What the peers run. Stable-Baselines3 and SBX take the same arguments, but differ in their defaults."""

from typing import Any

from stable_baselines3.common.noise import NormalActionNoise

_RAW = {"normalize_observations": False, "normalize_returns": False}  # As the peers learn.
_OFF_POLICY = _RAW | {"hidden": (256, 256), "batch_size": 256, "learning_starts": 100, "n_envs": 1}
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
            **_RAW,
            "huber_delta": 1,
            "lr": 2.5e-4,
            "epsilon_fraction": 0.1,
            "buffer_size": 10_000,
        },
        {
            "batch_size": 128,
            "policy_kwargs": {"net_arch": [64, 64]},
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
            **_RAW,
        },
        {"policy_kwargs": {"net_arch": [64, 64]}, "n_steps": 128, "n_epochs": 4, "batch_size": 256},
    ),
    "td3": (
        "HalfCheetah-v5",
        800,
        _OFF_POLICY,
        _PEER_OFF_POLICY | {"action_noise": NormalActionNoise([0] * 6, 0.1)},
    ),
    "sac": ("HalfCheetah-v5", 600, _OFF_POLICY, _PEER_OFF_POLICY),
}

# RL Baselines3 Zoo's tuned runs: the score to reach, steps, parallel environments, settings.
TUNED: dict[str, tuple[float, int, int, dict[str, Any]]] = {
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
            "policy_kwargs": {"net_arch": [400, 300]},
            "learning_rate": 1e-3,
            "gamma": 0.98,
            "buffer_size": 200_000,
            "learning_starts": 10_000,
            "action_noise": NormalActionNoise([0], 0.1),
        },
    ),
    "sac": (-200, 20_000, 1, {"learning_rate": 1e-3}),
}
