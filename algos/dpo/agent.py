"""Direct preference optimisation (Rafailov et al. 2023): logistic regression on which answer was chosen."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from common.data import Pair
from common.env import Env
from common.language import LanguageModel
from common.optim import Adam
from common.shapes import same_shape

from .config import Config


def completion_log_prob(log_probs: Tensor, prompt_lengths: Tensor, lengths: Tensor) -> Tensor:
    """Takes log π as (row, token). Gives log π(y|x) for each row, the sum over its completion.

    A completion runs from the row's `prompt_lengths` up to its `lengths`. The rest is prompt and padding.
    """
    place = torch.arange(log_probs.shape[1], device=log_probs.device)
    in_completion = (place >= prompt_lengths[:, None]) & (place < lengths[:, None])
    return (log_probs * in_completion).sum(1)


def implicit_reward(log_prob: Tensor, reference: Tensor, beta: float) -> Tensor:
    """Takes log π(y|x) and log π_ref(y|x) for each row, and gives r̂ = β·log(π(y|x) / π_ref(y|x)).

    It is the reward for which π is the optimum of r − β·KL(π ‖ π_ref).
    """
    same_shape(log_prob, reference)
    return beta * (log_prob - reference)


def preference_loss(chosen: Tensor, rejected: Tensor) -> Tensor:
    """Takes each pair's two rewards. Gives −mean log σ(r̂(chosen) − r̂(rejected)), as in Bradley-Terry."""
    same_shape(chosen, rejected)
    return -logsigmoid(chosen - rejected).mean()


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

    def rewards(self, pairs: list[Pair]) -> tuple[Tensor, Tensor]:
        """Gives the implicit rewards of the chosen answers, and those of the rejected ones."""
        prompts, chosen, rejected = zip(*pairs, strict=True)
        both = self.policy.encode(prompts + prompts, chosen + rejected)
        log_prob = completion_log_prob(self.policy(both.tokens), both.prompt_lengths, both.lengths)
        reference = completion_log_prob(self.policy.reference(both.tokens), both.prompt_lengths, both.lengths)
        rewards = implicit_reward(log_prob, reference, self.config.beta)
        return rewards[: len(pairs)], rewards[len(pairs) :]

    def learn(self, pairs: list[Pair]) -> dict[str, Tensor]:
        """Takes a gradient step on the pairs' loss. Gives it, the accuracy and the two mean rewards."""
        chosen, rejected = self.rewards(pairs)
        loss = preference_loss(chosen, rejected)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return {
            "loss": loss,
            "accuracy": (chosen > rejected).float().mean(),
            "chosen_reward": chosen.mean(),
            "rejected_reward": rejected.mean(),
        }
