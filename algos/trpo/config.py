"""TRPO: the largest step of the policy that keeps its KL divergence from the old one within a bound."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RewardConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 200_000
    gamma: Fraction = 0.99  # discount factor γ
    gae_lambda: Fraction = 0.95  # 0: advantages from one step and the critic; 1: from whole returns
    lr: Positive = 2e-3  # the critic's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    n_envs: Count = 8  # parallel environments
    rollout_steps: Count = 128  # steps of each environment between steps of the policy
    epochs: Count = 8  # the critic's passes over each rollout
    batch_size: Count = 256  # transitions in each update of the critic
    max_kl: Positive = 0.01  # δ: the bound on the mean KL divergence of one step of the policy
    cg_iterations: Count = 10  # iterations of conjugate gradients
    damping: Positive = 0.1  # added to the Fisher matrix's diagonal, which would otherwise be singular
    backtracks: Count = 10  # steps that the line search tries before it gives up
    shrink: Fraction = 0.8  # each step that it tries is this share of the one before
    initial_std: Positive = 0.6  # standard deviation of continuous actions at the start


FAMILY = "policy gradients"
SPACES = Spaces(observations="vector", actions=("discrete", "continuous", "unbounded"))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {"steps": 60_000, "gamma": 0.995},
    "Pendulum-v1": {"steps": 150_000, "gamma": 0.95, "eval_episodes": 50},
}
