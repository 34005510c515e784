"""SAC: a stochastic actor that maximises a critic's value plus its own entropy."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RunConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    env: str = "Pendulum-v1"
    steps: Count | None = 50_000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Positive = 1e-3  # Adam's learning rate at the start, for the actor and the critics
    lr_decay: Fraction = 0.0  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (128, 128)  # widths of the hidden layers
    n_envs: Count = 1  # parallel environments
    batch_size: Count = 128  # transitions in each update
    buffer_size: Count = 1_000_000  # transitions that the replay buffer holds
    learning_starts: Whole = 1000  # steps of random play before the first update
    train_every: Count = 1  # steps of each environment between rounds of updates
    gradient_steps: Count = 1  # updates in each round
    tau: Fraction = 0.01  # τ: how far the target networks move in each update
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
    "batch_size": 256,
    "gamma": 0.8,
    "lr": 2e-3,
    "lr_decay": 0.9,
    "tau": 0.03,
    "temperature": 0.01,
    "eval_every": 0,
}

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "steps": 16_000,
        "n_envs": 4,
        "hidden": (64, 64),
        "gamma": 0.97,
        "lr": 5e-3,
        "lr_decay": 0.8,
        "tau": 0.03,
        "eval_episodes": 50,
    },
    "HalfCheetah-v5": {
        "steps": 1_000_000,
        "hidden": (256, 256),
        "batch_size": 256,
        "lr": 3e-4,
        "tau": 0.005,
        "learning_starts": 5000,
        "eval_every": 20_000,
    },
    # A push takes about ten steps. With the task's own limit of fifty, most steps would be idle.
    "PushCube-v1": _ARM | {"steps": 30_000, "eval_episodes": 100},
    "zoo/StackThreeCube-v0": _ARM | {"steps": 16_000, "eval_episodes": 30},
}
