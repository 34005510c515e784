"""REINFORCE: makes the actions of good episodes more likely."""

from dataclasses import dataclass

from common.config import Check, Count, Fraction, NonNegative, Positive, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 200_000
    gamma: Fraction = 0.99  # discount
    lr: Positive = 2e-3  # the policy's learning rate at the start
    baseline_lr: Positive = 2e-2  # the baseline's
    lr_decay: Fraction = 0.9  # share of both that is gone by the end
    hidden: tuple[Count, ...] = (64,)  # widths of the hidden layers
    baseline: bool = True  # subtracts a learned V(s) from each return, which lowers the variance
    entropy_weight: NonNegative = 0.0  # bonus for a policy that keeps its options open
    initial_std: Positive = 0.5  # spread of continuous actions at the start


FAMILY = "policy gradients"
SPACES = Spaces(observations="vector", actions=("discrete", "continuous", "unbounded"))

# On these environments, these settings replace the defaults above. Flags beat both.
PRESETS = {
    "CartPole-v1": {"steps": 60_000, "lr": 5e-3},
}

CHECK = Check(
    learns="on-policy",
    settings={"steps": 1200, "hidden": (32,), "lr": 3e-3, "baseline_lr": 1e-2, "lr_decay": 0.99},
)
