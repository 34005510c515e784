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
    """Takes rewards with a row for each group. Gives A = r − the group's mean, in the same shape.

    With `scale`, it is divided by the group's sample standard deviation + 10⁻⁴.
    """
    centred = rewards - rewards.mean(1, keepdims=True)
    return centred / (rewards.std(1, ddof=1, keepdims=True) + 1e-4) if scale else centred


def prompt_mask(tokens: Tensor, prompt_lengths: Tensor) -> Tensor:
    """Gives a boolean for each of the (row, token), false within a prompt. The model did not choose those."""
    return torch.arange(tokens.shape[1], device=tokens.device) >= prompt_lengths[:, None]


def padding_mask(tokens: Tensor, lengths: Tensor) -> Tensor:
    """Gives a boolean for each of the (row, token), false from the row's length on.

    The token that ends a completion was a choice, and counts.
    """
    return torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]


def clipped_objective(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Takes log ρ = log(π / π_old) for each token, and A for each row, which its tokens share.

    Gives min(ρ·A, clip(ρ, 1 − ε, 1 + ε)·A) for each token.
    """
    same_shape(log_ratio[:, 0], advantage)
    ratio, advantage = log_ratio.exp(), advantage[:, None]
    return torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def kl_penalty(log_ratio: Tensor) -> Tensor:
    """Takes each token's log u = log(π_ref / π). Gives u − log u − 1. Its mean under π is KL(π ‖ π_ref)."""
    return log_ratio.exp() - log_ratio - 1


def completion_mean(values: Tensor, mask: Tensor, divisor: int | None = None) -> Tensor:
    """Sums each row's values where `mask` is true, and gives the mean over the rows.

    Each sum is first divided by `divisor`, or without one by the number of those values.
    """
    same_shape(values, mask)
    return ((values * mask).sum(1) / (divisor or mask.sum(1))).mean()


class Agent:
    MODEL = ("policy",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.policy = LanguageModel(config)
        self.optimizer = Adam(self.policy.parameters(), config.lr, max_grad_norm=config.max_grad_norm)

    def act(self, prompt: str) -> str:
        """Gives the greedy completion of a prompt."""
        return self.act_on_all([prompt])[0]

    def act_on_all(self, prompts: list[str]) -> list[str]:
        """Gives the greedy completion of each prompt."""
        return self.policy.greedy(prompts)

    def explore(self, prompts: list[str]) -> Completions:
        """Gives a completion drawn from the policy for each prompt."""
        return self.policy.sample(prompts, self.rng)

    def loss(self, tokens: Tensor, mask: Tensor, old: Tensor, advantage: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the completions' mean of β·KL penalty − clipped objective, and that of the penalty alone.

        `mask` is true for the tokens that count, and `old` is log π_old of each token.
        """
        config = self.config
        log_probs, reference = self.policy(tokens), self.policy.reference(tokens)
        # Masked before the exponential too, which could overflow on a token that does not count.
        objective = clipped_objective((log_probs - old) * mask, advantage, config.clip)
        penalty = kl_penalty((reference - log_probs) * mask)
        divisor = config.max_tokens if config.divide_by == "max_tokens" else None
        loss = completion_mean(config.beta * penalty - objective, mask, divisor)
        return loss, completion_mean(penalty, mask)

    def learn(self, completions: Completions, rewards: np.ndarray) -> dict[str, float]:
        """Makes `epochs` passes over the completions, a gradient step a batch. Gives numbers to log.

        `rewards` has a row for each group, in the order of the completions.
        """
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
