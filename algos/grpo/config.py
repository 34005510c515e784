"""GRPO: a language model answers each prompt several times, and its better answers become more likely."""

from dataclasses import dataclass
from typing import Literal

from common.config import Count, Fraction, LanguageConfig, NonNegative, Positive, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(LanguageConfig):
    env: str = "zoo/Arithmetic-v0"
    steps: Count | None = 1536  # the budget, in completions
    prompts: Count = 8  # prompts in each rollout
    group_size: Count = 8  # G: completions of each prompt
    batch_size: Count = 16  # completions in each gradient step
    epochs: Count = 1  # μ: passes over each rollout
    lr: Positive = 3e-4  # Adam's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    max_grad_norm: Positive = 1.0  # a longer gradient is scaled down to this length
    clip: Positive = 0.2  # ε: how far a token's probability ratio may move from 1
    beta: NonNegative = 0.04  # β: the weight of the KL penalty
    scale_rewards: bool = True  # divide each advantage by its group's standard deviation
    divide_by: Literal["length", "max_tokens"] = "length"  # what a completion's summed loss is divided by

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.group_size < 2:
            raise ValueError("--group-size must be at least 2: a completion is compared with its group.")


FAMILY = "language models"
SPACES = Spaces(observations="text", actions=("text",))

_TINY = {"model": "tiny", "max_tokens": 2, "lr": 1e-2}
# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/Arithmetic-v0": {
        "steps": 5120,
        "max_tokens": 6,
        "one_line": True,
        "batch_size": 32,
        "lr": 5e-4,
        "lr_decay": 0.8,
        "beta": 0.01,
        "eval_every": 1024,
    },
    "zoo/Sentiment-v0": {"model": "distilbert/distilgpt2", "max_tokens": 12, "steps": 1280, "lr": 1e-3},
    "zoo/Letters-v0": _TINY | {"steps": 1280},
}
