"""n-step SARSA: SARSA whose target holds n real rewards before it bootstraps."""

from dataclasses import dataclass

from common.config import Count, Fraction, RunConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/WindyGridworld-v0"
    steps: Count | None = 200_000
    gamma: Fraction = 0.99  # discount factor γ
    n_step: Count = 3  # real rewards in a target; 1: SARSA
    lr: Fraction = 0.2  # step size α at the start
    lr_decay: Fraction = 0.9  # the step size falls by this share over the run
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    initial_value: float = 0.0  # what the table starts with; a high value makes the agent try everything
    bins: Count | None = None  # cuts each coordinate of a continuous observation into this many parts


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/WindyGridworld-v0": {
        "steps": 40_000,
        "gamma": 1.0,
        "lr": 0.3,
        "epsilon_start": 0.1,
        "epsilon_end": 0.02,
        "interim_episodes": 1,
    },
}
