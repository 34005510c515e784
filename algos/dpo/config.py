"""DPO: a language model learns from pairs of a chosen and a rejected answer, with no reward model."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, PreferenceConfig, Spaces


@dataclass(frozen=True, kw_only=True)
class Config(PreferenceConfig):
    env: str = "zoo/Arithmetic-v0"
    updates: Count = 40
    batch_size: Count = 8  # pairs in each update
    lr: Positive = 2e-4  # Adam's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    max_grad_norm: Positive = 1.0  # a longer gradient is scaled down to this length
    beta: Positive = 0.5  # β: how closely the policy must stay with the untrained model


FAMILY = "language models"
SPACES = Spaces(observations="text", actions=("text",))

_TINY = {"model": "tiny", "max_tokens": 2, "lr": 1e-2}
# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/Arithmetic-v0": {"max_tokens": 6, "one_line": True, "eval_every": 8},
    "zoo/Sentiment-v0": {"model": "distilbert/distilgpt2", "max_tokens": 12, "candidates": 4, "lr": 1e-3},
    "zoo/Letters-v0": _TINY | {"pairs": 100},
}
