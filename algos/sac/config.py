"""SAC: a stochastic actor that maximises a critic's value plus its own entropy."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "Pendulum-v1"
    steps: Count | None = 20_000
    gamma: Fraction = 0.98  # discount factor γ
    lr: Positive = 2e-3  # Adam's learning rate at the start, for the actor and the critics
    lr_decay: Fraction = 0.95  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    n_envs: Count = 1  # parallel environments
    batch_size: Count = 256  # transitions in each update
    buffer_size: Count = 1_000_000  # transitions that the replay buffer holds
    learning_starts: Whole = 1000  # steps of random play before the first update
    train_every: Count = 1  # steps of each environment between rounds of updates
    gradient_steps: Count = 1  # updates in each round
    tau: Fraction = 0.02  # τ: how far the target networks move in each update
    temperature: NonNegative = 0.2  # α at the start: the weight of entropy against reward
    learn_temperature: bool = True  # moves α so that the entropy stays near its target
    target_entropy: float = -1.0  # the target entropy, for each coordinate of the action

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.learn_temperature and self.temperature == 0:
            raise ValueError("A temperature of 0 cannot be learned from. Add --no-learn-temperature.")


FAMILY = "continuous control"
SPACES = Spaces(observations="vector", actions=("continuous",))

# The arm gets a reward at every step, so a short horizon is enough. Those rewards are small, and so is α.
_ARM = {
    "n_envs": 2,
    "hidden": (128, 128),
    "gamma": 0.8,
    "lr_decay": 0.9,
    "tau": 0.03,
    "temperature": 0.01,
    "eval_every": 0,
    "normalize_observations": False,
    "normalize_returns": False,
}

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "steps": 16_000,
        "n_envs": 4,
        "batch_size": 128,
        "gamma": 0.97,
        "lr": 5e-3,
        "lr_decay": 0.8,
        "tau": 0.03,
        "eval_episodes": 50,
    },
    "HalfCheetah-v5": {
        "steps": 1_000_000,
        "hidden": (256, 256),
        "gamma": 0.99,
        "lr": 3e-4,
        "lr_decay": 0.0,
        "tau": 0.005,
        "learning_starts": 5000,
        "eval_every": 20_000,
    },
    # A push takes about ten steps. With the task's own limit of fifty, most steps would be idle.
    "PushCube-v1": _ARM | {"steps": 30_000, "eval_episodes": 100},
    "zoo/StackThreeCube-v0": _ARM | {"steps": 16_000, "eval_episodes": 30},
}
