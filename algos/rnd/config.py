"""RND: DQN that is curious about the states in which it predicts a fixed random network badly."""

from dataclasses import dataclass

from common.config import Count, Fraction, NonNegative, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "zoo/DeepSea-v0"
    steps: Count | None = 14_000
    gamma: Fraction = 0.99  # discount factor γ
    lr: Positive = 2e-3  # Adam's learning rate at the start, for the two value networks
    lr_decay: Fraction = 0.5  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (64,)  # widths of the hidden layers
    batch_size: Count = 64  # transitions in each update
    buffer_size: Count = 100_000  # transitions that the replay buffer holds
    learning_starts: Whole = 200  # steps before the first update
    train_every: Count = 2  # steps between rounds of updates
    gradient_steps: Count = 1  # updates in each round
    target_every: Count = 20  # steps between copies into the target networks
    epsilon_start: Fraction = 0.15  # chance of a random action at the start
    epsilon_end: Fraction = 0.1  # ε at the end
    epsilon_fraction: Fraction = 1.0  # share of the run over which ε falls
    bonus_weight: NonNegative = 3.0  # β: weight of the bonus against the reward; 0: plain DQN
    bonus_gamma: Fraction = 0.9  # discount factor of the bonus
    features: Count = 32  # outputs of the random network
    predictor_lr: Positive = 1e-3  # the predictor's learning rate; higher: a state stops being new sooner


FAMILY = "goals and curiosity"
SPACES = Spaces(observations="vector", actions=("discrete",))
