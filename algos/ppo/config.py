"""PPO: a policy gradient that reuses each rollout, and keeps the policy close to the one that played it."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RewardConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 200_000
    gamma: Fraction = 0.99  # discount factor γ
    gae_lambda: Fraction = 0.95  # 0: advantages from one step and the critic; 1: from whole returns
    lr: Positive = 1e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    n_envs: Count = 8  # parallel environments
    rollout_steps: Count = 128  # steps of each environment between rounds of updates
    epochs: Count = 8  # passes over each rollout
    batch_size: Count = 256  # transitions in each update
    clip: Positive = 0.2  # ε: how far a probability ratio may move from 1 before it is clipped
    value_weight: NonNegative = 0.5  # weight of the critic's loss
    entropy_weight: NonNegative = 0.0  # weight of the entropy bonus, which keeps the policy exploring
    max_grad_norm: Positive = 0.5  # a longer gradient is scaled down to this length
    initial_std: Positive = 0.6  # standard deviation of continuous actions at the start


FAMILY = "policy gradients"
SPACES = Spaces(observations="array", actions=("discrete", "continuous", "unbounded"))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {"steps": 100_000, "gamma": 0.995, "gae_lambda": 0.98, "lr_decay": 1.0, "epochs": 4},
    "Pendulum-v1": {"steps": 100_000, "gamma": 0.95, "lr": 2e-3, "eval_episodes": 50},
    "zoo/Sim-v0": {
        "steps": 160_000,
        "gamma": 0.98,
        "lr": 2e-3,
        "lr_decay": 0.7,
        "entropy_weight": 0.02,
        "eval_episodes": 200,
    },
    "LunarLander-v3": {"steps": 400_000, "gamma": 0.998, "gae_lambda": 0.97, "entropy_weight": 0.005},
    "zoo/StackThreeCube-v0": {
        "steps": 20_000,
        "n_envs": 2,
        "rollout_steps": 200,
        "batch_size": 100,
        "gamma": 0.8,
        "gae_lambda": 0.8,
        "lr_decay": 0.7,
        "eval_every": 0,
        "eval_episodes": 30,
    },
    "MinAtar/*": {
        "steps": 1_700_000,
        "eval_episodes": 100,
        "hidden": (128,),
        "lr": 1.5e-3,
        "gae_lambda": 0.8,
        "n_envs": 32,
        "rollout_steps": 32,
        "epochs": 2,
        "batch_size": 128,
        "entropy_weight": 0.1,
    },
    "MiniGrid-*": {
        "steps": 100_000,
        "hidden": (64,),
        "lr": 2e-3,
        "epochs": 4,
        "entropy_weight": 0.01,
        "normalize_returns": False,  # Scaled up, the first rare rewards upset it.
    },
    "ALE/*": {  # Near the published settings. No game has been trained to the end.
        "steps": 10_000_000,
        "interim_episodes": 3,
        "hidden": (512,),
        "lr": 2.5e-4,
        "epochs": 4,
        "clip": 0.1,
        "entropy_weight": 0.01,
    },
    "discrete": {"entropy_weight": 0.01},
}
