"""DAgger: the learner plays, and an expert says what it should have done in each state."""

from dataclasses import dataclass

from common.config import Count, ExpertConfig, Fraction, NetworkConfig, Positive, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(ExpertConfig, NetworkConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 10_000  # the budget, in environment steps; the expert labels each one
    lr: Positive = 3e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    batch_size: Count = 128  # labelled states in each update
    round_steps: Count = 200  # a round plays whole episodes until it has this many steps
    gradient_steps: Count = 200  # updates after each round
    beta_decay: Fraction = 0.0  # p: in round i the expert acts with probability pⁱ; 0: only in the first


FAMILY = "imitation"
SPACES = Spaces(observations="vector", actions=("discrete", "continuous", "unbounded"))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {"steps": 5000, "gradient_steps": 100, "interim_episodes": 3},
    "Pendulum-v1": {"eval_episodes": 50},
}
