"""First-visit Monte Carlo control: a table of action values, averaged over whole episodes."""

from dataclasses import dataclass

from common.config import Count, Fraction, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/Racetrack-v0"
    steps: Count | None = 500_000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Fraction = 0.0  # 0: the plain average; else the least weight of a new return, so that old ones fade
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    initial_value: float = 0.0  # what the table starts with; a high value makes the agent try everything
    bins: Count | None = None  # cuts each coordinate of a continuous observation into this many parts


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/Racetrack-v0": {"steps": 400_000, "gamma": 0.9, "epsilon_fraction": 0.9, "eval_episodes": 200},
}
