"""Policy iteration: the exact optimum, by evaluating a policy and improving it in turns."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/CarRental-v0"
    episodes: Count | None = 100
    gamma: Fraction = 0.99  # discount factor γ
    tolerance: Positive = 1e-9  # an evaluation ends when a sweep changes no value by more than this
    evaluation_sweeps: Count = 1000  # or after this many sweeps; 1: value iteration
    max_sweeps: Count = 100_000  # planning ends after this many sweeps in all, even if it has not converged


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",), needs_model=True)

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/CarRental-v0": {"gamma": 0.9, "interim_episodes": 2},
    "zoo/Gridworld-v0": {"gamma": 0.9},
    # The best policy ends every episode here, so its values are finite without a discount.
    "zoo/Gambler-v0": {"gamma": 1.0, "eval_episodes": 1000},
    "zoo/CliffWalking-v0": {"gamma": 1.0},
    "zoo/Racetrack-v0": {"gamma": 1.0, "eval_episodes": 200},
    "Taxi-v4": {"gamma": 1.0, "eval_episodes": 500},
}
