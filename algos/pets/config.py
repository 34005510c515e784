"""PETS: learns an ensemble of models of the environment, and plans each action in them."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "Pendulum-v1"
    steps: Count | None = 3000
    eval_every: Whole | None = 0  # steps between evaluations; 0: none, since planning is slow
    gamma: Fraction = 1.0  # discount factor γ, within a plan
    lr: Positive = 3e-3  # Adam's learning rate
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    members: Count = 3  # networks in the ensemble
    batch_size: Count = 64  # transitions for each member in each update
    buffer_size: Count = 1_000_000  # transitions that the replay buffer holds
    learning_starts: Count = 200  # steps of random play before the first fit
    fit_every: Count = 100  # steps between fits of the model
    fit_steps: Count = 300  # updates in each fit
    horizon: Count = 20  # actions in a plan
    action_repeat: Count = 1  # steps for which each of them is held; the search runs once for each
    candidates: Count = 100  # plans that each round of the search tries
    elites: Count = 10  # the best of them, to which the next round's distribution is fitted
    plan_rounds: Count = 3  # rounds of the search for each action
    plan_std: Positive = 1.0  # standard deviation of the first round's actions

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elites >= self.candidates:
            raise ValueError(f"--elites {self.elites} selects nothing: it must be below --candidates.")


FAMILY = "learned models"
SPACES = Spaces(observations="vector", actions=("continuous",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "steps": 2000,
        "hidden": (32, 32),
        "horizon": 7,
        "action_repeat": 3,
        "candidates": 80,
        "elites": 6,
        "eval_episodes": 50,
    },
}
