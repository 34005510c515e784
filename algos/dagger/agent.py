"""DAgger (Ross et al. 2011): cloning, on the states that the learner itself reaches."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor

from common.env import Env
from common.masks import Mask, masked
from common.networks import MLP, choose_device, predict, to_tensor
from common.normalizer import Normalizer
from common.optim import Adam
from common.shapes import same_shape

from .config import Config


def expert_share(decay: float, rounds: int) -> float:
    """βᵢ = pⁱ: the probability that the expert's action is played in round i. Round 0 has β = 1."""
    return decay**rounds


def imitation_loss(output: Tensor, label: Tensor) -> Tensor:
    """−mean log π(a|s) for the expert's discrete action a, and mean |â − a| for a continuous one."""
    if label.is_floating_point():
        same_shape(output, label)
        return (output - label).abs().mean()
    return -output.log_softmax(-1).gather(-1, label[:, None]).mean()


class Agent:
    MODEL = ("network", "normalizer")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        self.discrete = isinstance(env.action_space, Discrete)
        state_size = env.observation_space.shape[0]
        outputs = env.action_space.n if self.discrete else env.action_space.shape[0]
        self.network = MLP(state_size, config.hidden, outputs).to(self.device)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.normalizer = Normalizer((state_size,), clip=10)
        self.states = np.zeros((0, state_size), np.float32)
        self.labels = np.zeros((0, *env.action_space.shape), env.action_space.dtype)
        self.rounds = 0

    def act(self, state: np.ndarray, mask: Mask = None) -> Any:
        output = predict(self.network, self.normalizer(state))
        if self.discrete:
            return masked(output, mask).argmax(-1).tolist()
        return output.clip(self.action_space.low, self.action_space.high)

    def action_probabilities(self, state: np.ndarray, mask: Mask = None) -> np.ndarray | None:
        if not self.discrete:
            return None
        logits = masked(predict(self.network, self.normalizer(state)), mask)
        return torch.from_numpy(logits).softmax(-1).numpy()

    def aggregate(self, states: list[np.ndarray], labels: list[Any]) -> None:
        """D ← D ∪ Dᵢ. Nothing is ever dropped."""
        self.states = np.concatenate([self.states, states])
        self.labels = np.concatenate([self.labels, labels])
        self.normalizer.update(np.array(states))
        self.rounds += 1

    def learn(self) -> Tensor:
        rows = self.rng.integers(len(self.states), size=self.config.batch_size)
        output = self.network(to_tensor(self.normalizer(self.states[rows]), self.device))
        loss = imitation_loss(output, to_tensor(self.labels[rows], self.device))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss
