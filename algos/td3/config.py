"""TD3: a deterministic actor that maximises a critic's value, with three guards against overestimation."""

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
    twin_critics: bool = True  # two critics, and targets from the lower one
    delayed_updates: bool = True  # update the actor and the target networks less often than the critics
    policy_delay: Count = 2  # critic updates for each update of the actor
    target_smoothing: bool = True  # noise on the next action, so that a narrow peak of Q counts for little
    target_noise: NonNegative = 0.2  # standard deviation of that noise
    target_noise_clip: NonNegative = 0.5  # bound on that noise
    exploration_noise: NonNegative = 0.3  # standard deviation of the noise on the played actions


FAMILY = "continuous control"
SPACES = Spaces(observations="vector", actions=("continuous",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "steps": 16_000,
        "n_envs": 4,
        "batch_size": 128,
        "gamma": 0.97,
        "lr": 5e-3,
        "lr_decay": 0.8,
        "tau": 0.05,
        "eval_episodes": 50,
    },
    "HalfCheetah-v5": {
        "steps": 1_000_000,
        "n_envs": 4,  # One update for four steps, of networks far smaller than the paper's.
        "hidden": (128, 128),
        "lr_decay": 0.9,
        "exploration_noise": 0.1,
        "learning_starts": 10_000,
        "eval_every": 50_000,
        "interim_episodes": 3,
        "normalize_observations": False,
        "normalize_returns": False,
    },
}
