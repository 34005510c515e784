"""Dyna-Q: Q-learning that also replays steps from a model that it learns."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, RunConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "zoo/DynaMaze-v0"
    steps: Count | None = 50_000
    gamma: Fraction = 0.95  # discount factor γ
    planning_steps: Whole = 10  # updates from the model after each real step; 0: Q-learning
    bonus: NonNegative = 0.0  # Dyna-Q+'s κ: planning adds κ·√(steps since the pair was played) to a reward
    prioritized: bool = False  # prioritised sweeping: plan where the TD error is largest, and not at random
    priority_threshold: NonNegative = 1e-4  # θ: prioritised sweeping passes over smaller TD errors
    lr: Fraction = 0.2  # step size α at the start
    lr_decay: Fraction = 0.9  # the step size falls by this share over the run
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.5  # share of the run over which ε falls
    initial_value: float = 0.0  # what the table starts with; a high value makes the agent try everything
    bins: Count | None = None  # cuts each coordinate of a continuous observation into this many parts


FAMILY = "tables"
SPACES = Spaces(observations="index", actions=("discrete",))

_MAZE = {"lr": 1.0, "lr_decay": 0.0, "epsilon_start": 0.1, "epsilon_end": 0.1, "interim_episodes": 1}

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    # From first values of 0, the agent often keeps the first path that it finds, even a long one.
    "zoo/DynaMaze-v0": _MAZE | {"episodes": 50, "planning_steps": 50, "initial_value": 0.5},
    "zoo/BlockingMaze-v0": _MAZE | {"steps": 3000},
    "zoo/ShortcutMaze-v0": _MAZE | {"steps": 6000, "planning_steps": 50},
}
