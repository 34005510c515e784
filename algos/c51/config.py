"""C51: DQN that learns the whole distribution of the return, as probabilities of 51 fixed values."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 80_000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Positive = 2e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 1.0  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    batch_size: Count = 128  # transitions in each update
    buffer_size: Count = 100_000  # transitions that the replay buffer holds
    learning_starts: Whole = 1000  # steps before the first update
    train_every: Count = 4  # steps between rounds of updates
    gradient_steps: Count = 1  # updates in each round
    target_every: Count = 200  # steps between copies into the target network
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.2  # share of the run over which ε falls
    n_atoms: Count = 51  # returns that the network gives a probability, evenly spaced
    v_min: float | None = None  # the lowest of them; none: it is fitted to the task's discounted returns
    v_max: float | None = None  # the highest of them; none: it is fitted
    max_grad_norm: Positive = 10.0  # a longer gradient is scaled down to this length
    double: bool = False  # Double DQN: the network picks the next action, the target network rates it
    n_step: Count = 1  # n-step returns: rewards that are summed before bootstrapping

    def __post_init__(self) -> None:
        super().__post_init__()
        crossed = self.v_min is not None and self.v_max is not None and self.v_min >= self.v_max
        if self.n_atoms < 2 or crossed:
            raise ValueError("A distribution needs at least 2 atoms (--n-atoms), and --v-min below --v-max.")


FAMILY = "deep values"
SPACES = Spaces(observations="array", actions=("discrete",))

_MINATAR = {
    "steps": 1_500_000,
    "eval_episodes": 100,
    "hidden": (128,),
    "lr": 0.0015,
    "lr_decay": 0.9,
    "batch_size": 64,
    "learning_starts": 5000,
    "train_every": 32,
    "target_every": 4000,
    "epsilon_end": 0.03,
    "n_step": 3,  # These long runs were made with n-step returns, and with the rewards as they are.
    "normalize_observations": False,
    "normalize_returns": False,
    "epsilon_fraction": 0.1,
}

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {
        "steps": 60_000,
        "hidden": (128, 128),
        "batch_size": 64,
        "buffer_size": 10_000,
        "train_every": 6,
        "target_every": 150,
        "epsilon_end": 0.01,
    },
    "MinAtar/*": _MINATAR,
    "MinAtar/Breakout-v1": _MINATAR | {"v_min": 0.0, "v_max": 20.0},
    "MiniGrid-*": {
        "steps": 30_000,
        "hidden": (64,),
        "batch_size": 64,
        "train_every": 8,
    },
    "ALE/*": {  # Near the published settings. No game has been trained to the end.
        "steps": 10_000_000,
        "interim_episodes": 3,
        "hidden": (512,),
        "normalize_returns": False,  # The rewards are clipped.
        "lr": 0.0001,
        "batch_size": 32,
        "buffer_size": 1_000_000,
        "learning_starts": 20_000,
        "target_every": 8000,
        "epsilon_end": 0.01,
        "epsilon_fraction": 0.1,
        "v_min": -10.0,
        "v_max": 10.0,
    },
}
