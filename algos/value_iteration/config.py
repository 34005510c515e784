"""Value iteration: the exact optimum, computed from the environment's model."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/CliffWalking-v0"
    episodes: Count | None = 100
    gamma: Fraction = 0.99  # discount factor γ
    tolerance: Positive = 1e-9  # planning ends when a sweep changes no value by more than this
    max_sweeps: Count = 10_000  # or after this many sweeps


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",), needs_model=True)

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    # Every step costs something here, so the values are finite without a discount.
    "zoo/CliffWalking-v0": {"gamma": 1.0},
    "zoo/Racetrack-v0": {"gamma": 1.0, "eval_episodes": 200},
    "Taxi-v4": {"gamma": 1.0, "eval_episodes": 500},
    # The discounts of Sutton and Barto's examples.
    "zoo/CarRental-v0": {"gamma": 0.9, "interim_episodes": 2},
    "zoo/Gridworld-v0": {"gamma": 0.9},
    "zoo/Gambler-v0": {"gamma": 1.0, "eval_episodes": 1000},
}
