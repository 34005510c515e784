"""PQN: Q-learning from fresh rollouts of many environments, kept stable by layer normalisation."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, RewardConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "CartPole-v1"
    steps: Count | None = 300_000
    gamma: Fraction = 0.99  # discount factor γ
    q_lambda: Fraction = 0.8  # λ. 0: one-step Q-learning; 1: the rollout's own rewards, exploration included
    lr: Positive = 2e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 0.95  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64, 64)  # widths of the hidden layers
    layer_norm: bool = True  # normalises each hidden layer before its ReLU
    n_envs: Count = 16  # parallel environments
    rollout_steps: Count = 32  # steps of each environment between rounds of updates
    epochs: Count = 2  # passes over each rollout
    batch_size: Count = 128  # transitions in each update
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.05  # ε at the end
    epsilon_fraction: Fraction = 0.2  # share of the run over which ε falls
    max_grad_norm: Positive = 10.0  # a longer gradient is scaled down to this length


FAMILY = "deep values"
SPACES = Spaces(observations="array", actions=("discrete",))

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "CartPole-v1": {
        "steps": 80_000,
        "gamma": 0.995,
        "q_lambda": 0.95,
        "lr": 3e-3,
        "lr_decay": 1.0,
        "epochs": 3,
        "epsilon_end": 0.01,
    },
    "MinAtar/*": {
        "steps": 1_200_000,
        "eval_episodes": 100,
        "hidden": (128,),
        "n_envs": 64,
        "rollout_steps": 16,
        "epsilon_end": 0.01,
        "epsilon_fraction": 0.1,
        "normalize_observations": False,
        "normalize_returns": False,
    },
    "MinAtar/Freeway-v1": {  # Its rewards are rare. With the other games' settings, the chicken stops.
        "steps": 320_000,
        "eval_every": 80_000,
        "interim_episodes": 2,
        "eval_episodes": 10,
        "hidden": (128,),
        "lr": 5e-4,
        "rollout_steps": 16,
        "epsilon_fraction": 0.3,
        "normalize_observations": False,
        "normalize_returns": False,
    },
    "MiniGrid-*": {"steps": 80_000, "hidden": (64,)},
    "ALE/*": {  # Near the published settings. No game has been trained to the end.
        "steps": 10_000_000,
        "interim_episodes": 3,
        "hidden": (512,),
        "normalize_returns": False,  # The rewards are clipped.
        "lr": 0.00025,
        "q_lambda": 0.65,
        "n_envs": 32,
        "epsilon_end": 0.01,
        "epsilon_fraction": 0.1,
    },
}
