"""REINFORCE: makes the actions of good episodes more likely."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RewardConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 200_000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Positive = 1e-3  # the policy's learning rate at the start
    baseline_lr: Positive = 1e-2  # the baseline's learning rate at the start
    lr_decay: Fraction = 1.0  # both learning rates fall by this share over the run
    hidden: tuple[Count, ...] = (64,)  # widths of the hidden layers
    baseline: bool = True  # subtracts a learned V(s) from each return, which lowers the variance
    entropy_weight: NonNegative = 0.0  # weight of the entropy bonus, which keeps the policy exploring
    initial_std: Positive = 0.5  # standard deviation of continuous actions at the start


FAMILY = "policy gradients"
SPACES = Spaces(observations="vector", actions=("discrete", "continuous", "unbounded"))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {"steps": 150_000},
}
