"""HER: DQN that also replays each episode as if it had wanted the goals that it reached."""

from dataclasses import dataclass
from typing import Literal

from common.config import Count, Fraction, Positive, RewardConfig, Spaces, Whole


@dataclass(frozen=True, kw_only=True)
class Config(RewardConfig):
    env: str = "zoo/BitFlip-v0"
    steps: Count | None = 20_000
    eval_episodes: Count = 200
    interim_episodes: Count = 50
    gamma: Fraction = 0.98  # discount factor γ
    lr: Positive = 2e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 0.8  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (256,)  # widths of the hidden layers
    batch_size: Count = 128  # transitions in each update
    buffer_size: Count = 200_000  # transitions that the replay buffer holds, with the relabelled ones
    learning_starts: Whole = 1000  # steps before the first update
    train_every: Count = 4  # steps between rounds of updates
    gradient_steps: Count = 1  # updates in each round
    target_every: Count = 1000  # steps between copies into the target network
    epsilon_start: Fraction = 1.0  # chance of a random action at the start
    epsilon_end: Fraction = 0.1  # ε at the end
    epsilon_fraction: Fraction = 0.3  # share of the run over which ε falls
    hindsight: bool = True  # also store each step with goals that its episode reached; off: plain DQN
    strategy: Literal["future", "final"] = "future"  # those goals: from later steps at random, or the last
    future_goals: Count = 4  # k: how many goals the strategy "future" draws for each step
    whole_state: bool = True  # the network also sees achieved_goal and any other part; off: only observation


FAMILY = "goals and curiosity"
SPACES = Spaces(observations="dict", actions=("discrete",), needs_goals=True)

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {"zoo/BitFlip-v0": {"whole_state": False}}  # Its achieved_goal repeats its observation.
