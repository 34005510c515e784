"""Bandits: four ways to find the best arm while losing little on the others."""

from dataclasses import dataclass
from typing import Literal

from common.config import Count, Fraction, NonNegative, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/Bandit-v0"
    steps: Count | None = 1000
    strategy: Literal["epsilon_greedy", "ucb", "thompson", "gradient"] = "epsilon_greedy"  # how it explores
    lr: Fraction | None = None  # step size α; unset: sample averages, or 0.1 for the gradient bandit
    forgetting: Fraction = 0.0  # each pull makes all earlier ones count less by this share; for drifting arms
    initial_value: float = 0.0  # the first estimates; a high value with --lr makes the agent try every arm
    epsilon_start: Fraction = 0.1  # epsilon_greedy: chance of a random arm at the start
    epsilon_end: Fraction | None = None  # ε at the end; unset: ε does not change
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    ucb_weight: NonNegative = 2.0  # ucb: c, the weight of an arm's uncertainty
    reward_std: NonNegative = 1.0  # thompson: σ, the standard deviation that it assumes for a reward
    baseline: bool = True  # gradient: compare each reward with the mean reward so far, and not with 0
    bins: Count | None = None  # cuts each coordinate of a continuous observation into this many parts


FAMILY = "bandits"
SPACES = Spaces(observations="index", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {"zoo/Bandit-v0": {"eval_episodes": 1000, "interim_episodes": 100}}
