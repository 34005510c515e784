"""Group relative policy optimisation (Shao et al. 2024): PPO's loss, with a group's mean as the critic."""

import numpy as np
import torch
from torch import Tensor

from common.env import Env
from common.language import Completions, LanguageModel
from common.networks import to_tensor
from common.optim import Adam
from common.shapes import same_shape

from .config import Config


def group_advantages(rewards: np.ndarray, scale: bool) -> np.ndarray:
    """A = (r − the group's mean) / (the group's standard deviation + 10⁻⁴). Each row is one group."""
    centred = rewards - rewards.mean(1, keepdims=True)
    return centred / (rewards.std(1, ddof=1, keepdims=True) + 1e-4) if scale else centred


def prompt_mask(tokens: Tensor, prompt_lengths: Tensor) -> Tensor:
    """False for each token of a prompt. The model did not choose those."""
    return torch.arange(tokens.shape[1], device=tokens.device) >= prompt_lengths[:, None]


def padding_mask(tokens: Tensor, lengths: Tensor) -> Tensor:
    """False after the end of a completion. The token that ends it was a choice, and counts."""
    return torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]


def clipped_objective(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """min(ρA, clip(ρ, 1 − ε, 1 + ε) A) for each token, with ρ = π / π_old. A row's tokens share its A."""
    same_shape(log_ratio[:, 0], advantage)
    ratio, advantage = log_ratio.exp(), advantage[:, None]
    return torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def kl_penalty(log_ratio: Tensor) -> Tensor:
    """u − log u − 1 for each token, from log u = log(π_ref / π). Its mean under π is KL(π ‖ π_ref)."""
    return log_ratio.exp() - log_ratio - 1


def completion_mean(values: Tensor, mask: Tensor, divisor: int | None = None) -> Tensor:
    """Sums each row's unmasked values, divides by their number or by `divisor`, and averages the rows."""
    same_shape(values, mask)
    return ((values * mask).sum(1) / (divisor or mask.sum(1))).mean()


class Agent:
    MODEL = ("policy",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.policy = LanguageModel(config)
        self.optimizer = Adam(self.policy.parameters(), config.lr, max_grad_norm=config.max_grad_norm)

    def act(self, prompt: str) -> str:
        return self.act_on_all([prompt])[0]

    def act_on_all(self, prompts: list[str]) -> list[str]:
        return self.policy.greedy(prompts)

    def explore(self, prompts: list[str]) -> Completions:
        return self.policy.sample(prompts, self.rng)

    def loss(self, tokens: Tensor, mask: Tensor, old: Tensor, advantage: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the KL penalty in it. `old` is log π_old of each token."""
        config = self.config
        log_probs, reference = self.policy(tokens), self.policy.reference(tokens)
        # Masked before the exponential too, which could overflow on a token that does not count.
        objective = clipped_objective((log_probs - old) * mask, advantage, config.clip)
        penalty = kl_penalty((reference - log_probs) * mask)
        divisor = config.max_tokens if config.divide_by == "max_tokens" else None
        loss = completion_mean(config.beta * penalty - objective, mask, divisor)
        return loss, completion_mean(penalty, mask)

    def learn(self, completions: Completions, rewards: np.ndarray) -> dict[str, float]:
        """`rewards` has a row for each group, in the order of the completions."""
        config, tokens = self.config, completions.tokens
        advantages = to_tensor(group_advantages(rewards, config.scale_rewards).ravel(), tokens.device)
        mask = prompt_mask(tokens, completions.prompt_lengths) & padding_mask(tokens, completions.lengths)
        columns = (tokens, mask, completions.log_probs, advantages)
        results = []
        for _ in range(config.epochs):
            for batch in zip(*(column.split(config.batch_size) for column in columns), strict=True):
                loss, kl = self.loss(*batch)
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                results.append((loss.item(), kl.item()))
        loss_mean, kl_mean = np.mean(results, axis=0)
        return {
            "loss": loss_mean,
            "kl": kl_mean,
            "completion_tokens": mask.sum().item() / len(mask),
            "equal_groups": (np.ptp(rewards, axis=1) == 0).mean(),  # These teach nothing.
        }
