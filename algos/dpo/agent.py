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
    """log π(y|x) = Σ log π(token) over each row's completion, without its prompt and its padding."""
    place = torch.arange(log_probs.shape[1], device=log_probs.device)
    return (log_probs * ((place >= prompt_lengths[:, None]) & (place < lengths[:, None]))).sum(1)


def implicit_reward(log_prob: Tensor, reference: Tensor, beta: float) -> Tensor:
    """r̂ = β log(π(y|x) / π_ref(y|x)): the reward for which π is the optimum of r − β KL(π ‖ π_ref)."""
    same_shape(log_prob, reference)
    return beta * (log_prob - reference)


def preference_loss(chosen: Tensor, rejected: Tensor) -> Tensor:
    """−mean log σ(r̂(chosen) − r̂(rejected)), from the Bradley-Terry model of a choice."""
    same_shape(chosen, rejected)
    return -logsigmoid(chosen - rejected).mean()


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

    def rewards(self, pairs: list[Pair]) -> tuple[Tensor, Tensor]:
        """The implicit rewards of the chosen answers, and those of the rejected ones."""
        prompts, chosen, rejected = zip(*pairs, strict=True)
        both = self.policy.encode(prompts + prompts, chosen + rejected)
        log_prob = completion_log_prob(self.policy(both.tokens), both.prompt_lengths, both.lengths)
        reference = completion_log_prob(self.policy.reference(both.tokens), both.prompt_lengths, both.lengths)
        rewards = implicit_reward(log_prob, reference, self.config.beta)
        return rewards[: len(pairs)], rewards[len(pairs) :]

    def learn(self, pairs: list[Pair]) -> dict[str, Tensor]:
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
