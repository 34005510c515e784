"""Sarsa(λ): linear action values on tile coding, with eligibility traces that pass each error back."""

from dataclasses import dataclass
from typing import Literal

from common.config import Count, Fraction, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "MountainCar-v0"
    steps: Count | None = 100_000
    gamma: Fraction = 0.99  # discount factor γ
    trace_lambda: Fraction = 0.9  # λ: a trace fades by γ·λ at each step; 0: one-step semi-gradient Sarsa
    trace: Literal["replacing", "accumulating", "true_online"] = "replacing"  # the kind of trace
    lr: Fraction = 0.2  # step size at the start; α is this divided by the number of tilings
    lr_decay: Fraction = 0.9  # the step size falls by this share over the run
    epsilon_start: Fraction = 0.1  # chance of a random action at the start
    epsilon_end: Fraction = 0.01  # ε at the end
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    initial_value: float = 0.0  # what every value starts at; a high value makes the agent try everything
    tilings: Count = 8  # grids laid over a continuous observation, each shifted a little
    bins: Count | None = None  # tiles along each coordinate of a grid; unset: 8, or fewer in many dimensions
    linear_hash: bool = False  # not a hyperparameter: older stored runs set it to read their weights


FAMILY = "linear values"
SPACES = Spaces(observations="bounded", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    # Every true value is below 0, so the first values are optimistic, and that is exploration enough.
    "MountainCar-v0": {
        "steps": 80_000,
        "gamma": 1.0,
        "lr": 0.25,
        "epsilon_start": 0.0,
        "epsilon_end": 0.0,
        "eval_episodes": 100,
        "interim_episodes": 5,
    },
}
