"""CQL: SAC on fixed data, with critics that are pessimistic about actions that the data lack."""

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
    lr: Positive = 1e-3  # Adam's learning rate at the start, for the actor and the critics
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (128, 128)  # widths of the hidden layers
    batch_size: Count = 128  # transitions in each update
    tau: Fraction = 0.01  # τ: how far the target networks move in each update
    temperature: NonNegative = 0.002  # α: the weight of entropy in the actor's loss
    conservative_weight: NonNegative = 0.02  # weight of the penalty; 0 leaves plain SAC on fixed data
    sampled_actions: Count = 4  # for the penalty: this many uniform actions, and as many of the policy's


FAMILY = "offline"
SPACES = Spaces(observations="vector", actions=("continuous",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "updates": 4000,
        "hidden": (64, 64),
        "gamma": 0.97,
        "lr": 5e-3,
        "tau": 0.03,
        "sampled_actions": 2,
        "eval_episodes": 50,
    },
}
