"""MBPO: SAC that learns mostly from short rollouts in a learned model."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RewardConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "Pendulum-v1"
    steps: Count | None = 5000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Positive = 1e-3  # Adam's learning rate at the start, for the actor and the critics
    lr_decay: Fraction = 0.5  # that learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (128, 128)  # widths of the actor's and the critics' hidden layers
    batch_size: Count = 128  # transitions in each update
    buffer_size: Count = 1_000_000  # real transitions that the replay buffer holds
    learning_starts: Count = 200  # steps of random play before the first update
    gradient_steps: Count = 10  # SAC updates for each real step
    tau: Fraction = 0.01  # τ: how far the target networks move in each update
    temperature: Positive = 0.2  # α at the start: the weight of entropy against reward
    target_entropy: float = -1.0  # α is moved so that each coordinate of the action has this entropy
    model_lr: Positive = 3e-3  # Adam's learning rate for the model
    model_hidden: tuple[Count, ...] = (64, 64)  # widths of the model's hidden layers
    members: Count = 3  # networks in the model's ensemble
    fit_every: Count = 100  # real steps between fits of the model, each followed by new rollouts
    fit_steps: Count = 200  # updates in each fit
    rollouts: Count = 2000  # model rollouts after each fit
    rollout_length: Count = 3  # k: steps in each of them
    real_share: Fraction = 0.05  # share of real transitions in a batch; 1 leaves SAC with many updates


FAMILY = "learned models"
SPACES = Spaces(observations="vector", actions=("continuous",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "Pendulum-v1": {
        "steps": 3000,
        "hidden": (64, 64),
        "model_hidden": (32, 32),
        "gamma": 0.97,
        "lr": 5e-3,
        "lr_decay": 0.8,
        "tau": 0.03,
        "gradient_steps": 3,
        "target_entropy": 0.0,  # With less noise, some seeds never see the pendulum balanced.
        "eval_episodes": 50,
    },
}
