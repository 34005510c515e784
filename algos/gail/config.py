"""GAIL: a discriminator tells the learner from the expert, and the learner is rewarded for fooling it."""

from dataclasses import dataclass

from common.config import Count, DataConfig, Fraction, NetworkConfig, NonNegative, Positive, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(DataConfig, NetworkConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 150_000
    gamma: Fraction = 0.95  # discount factor γ
    gae_lambda: Fraction = 0.9  # 0: advantages from one step and the critic; 1: from whole returns
    lr: Positive = 2e-3  # Adam's learning rate at the start, for the policy and the critic
    lr_decay: Fraction = 0.9  # that learning rate falls by this share over the run
    discriminator_lr: Positive = 2e-3  # Adam's learning rate for the discriminator
    discriminator_steps: Whole = 24  # its updates after each rollout; 0 leaves it untrained
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    n_envs: Count = 8  # parallel environments
    rollout_steps: Count = 128  # steps of each environment between rounds of updates
    epochs: Count = 6  # passes of the policy over each rollout
    batch_size: Count = 256  # transitions in each update
    clip: Positive = 0.2  # ε: how far a probability ratio may move from 1 before it is clipped
    entropy_weight: NonNegative = 0.0  # λ: weight of the entropy bonus, which keeps the policy exploring
    initial_std: Positive = 0.6  # standard deviation of continuous actions at the start


FAMILY = "imitation"
SPACES = Spaces(observations="vector", actions=("discrete", "continuous", "unbounded"))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {"steps": 45_000, "gamma": 0.99, "expert_episodes": 5, "interim_episodes": 3},
    "Pendulum-v1": {"eval_episodes": 50},
}
