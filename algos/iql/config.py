"""IQL: values of the best actions in fixed data, and a policy that clones those actions."""

from dataclasses import dataclass

from common.config import (
    Count,
    DataConfig,
    Fraction,
    NonNegative,
    Positive,
    RewardConfig,
    Spaces,
    UpdateConfig,
    Whole,
)


@dataclass(frozen=True, kw_only=True)
class Config(UpdateConfig, DataConfig, RewardConfig):
    env: str = "Pendulum-v1"
    updates: Count = 50_000
    expert_episodes: Whole = 100
    random_episodes: Whole = 100
    gamma: Fraction = 0.99  # discount factor γ
    reward_scale: Positive = 1.0  # multiplies the rewards that the loop gets
    lr: Positive = 1e-3  # Adam's learning rate at the start, for all networks
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (128, 128)  # widths of the hidden layers
    batch_size: Count = 128  # transitions in each update
    tau: Fraction = 0.01  # how far the target networks move in each update
    expectile: Fraction = 0.7  # 0.5: V is the mean value of the data's actions; near 1: that of the best
    beta: NonNegative = 20.0  # β: how strongly the policy prefers better actions; 0 is plain cloning
    max_weight: Positive = 100.0  # the largest weight of one action in the policy's loss


FAMILY = "offline"
SPACES = Spaces(observations="vector", actions=("continuous",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "updates": 5000,
        "hidden": (64, 64),
        "gamma": 0.95,
        "lr": 1e-2,
        "lr_decay": 0.97,
        "tau": 0.1,
        "eval_episodes": 50,
    },
}
