"""Off-policy Monte Carlo control: the greedy policy's values, from an exploring policy's returns."""

from dataclasses import dataclass
from typing import Literal

from common.config import Count, Fraction, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "Blackjack-v1"
    steps: Count | None = 500_000
    gamma: Fraction = 0.99  # discount factor γ
    sampling: Literal["weighted", "ordinary"] = "weighted"  # the kind of importance sampling
    lr: Fraction = 0.05  # each new return makes the older ones fade by this share; 0: the plain average
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    initial_value: float = 0.0  # what the table starts with; a high value makes the agent try everything
    bins: Count | None = None  # cuts each coordinate of a continuous observation into this many parts


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Blackjack-v1": {
        "steps": 100_000,
        "gamma": 1.0,
        "lr": 0.0,
        "epsilon_end": 0.3,
        "eval_episodes": 20_000,
        "interim_episodes": 300,
    },
    "zoo/Racetrack-v0": {
        "steps": 400_000,
        "gamma": 0.9,
        "lr": 0.02,
        "epsilon_start": 0.3,
        "epsilon_end": 0.2,
        "initial_value": -10.0,
        "eval_episodes": 200,
    },
}
