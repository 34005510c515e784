"""Hierarchical DQN: one DQN picks goals, and another learns to reach them."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "zoo/Chain-v0"
    steps: Count | None = 60_000
    gamma: Fraction = 0.99  # the meta-controller's discount, for each step of the environment
    controller_gamma: Fraction = 0.99  # the controller's discount
    lr: Positive = 1e-3  # Adam's learning rate at the start, for both
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    batch_size: Count = 128  # transitions in each update
    buffer_size: Count = 100_000  # transitions that the controller's replay buffer holds
    meta_buffer_size: Count = 10_000  # transitions that the meta-controller's holds
    learning_starts: Whole = 500  # steps before the first update
    train_every: Count = 4  # steps between rounds of updates
    gradient_steps: Count = 1  # updates of each level in each round
    target_every: Count = 100  # steps between copies into the target networks
    epsilon_start: Fraction = 1.0  # the controller's chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.3  # share of the run over which that ε falls
    meta_epsilon_start: Fraction = 1.0  # the meta-controller's chance of a random goal at the start
    meta_epsilon_end: Fraction = 0.1  # ε at the end
    meta_epsilon_fraction: Fraction = 0.6  # share of the run over which that ε falls
    goal_steps: Count = 20  # a goal is given up after this many steps
    double: bool = False  # Double DQN at both levels
    reward_share: NonNegative = 0.0  # weight of the environment's reward for the controller
    goal_coordinate: Whole = 0  # where the environment names no goals: the coordinate that they are bins of
    goal_bins: Count = 4  # how many such bins there are


FAMILY = "deep values"
SPACES = Spaces(observations="vector", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/Chain-v0": {
        "steps": 15_000,
        "goal_steps": 50,
        "eval_episodes": 1000,
        "interim_episodes": 100,
    },
    "zoo/KeyDoor-v0": {
        "steps": 80_000,
        "controller_gamma": 0.9,
        "goal_steps": 30,
    },
    "CartPole-v1": {"steps": 70_000, "lr": 2e-3, "lr_decay": 1.0, "goal_bins": 3, "reward_share": 5.0},
}
