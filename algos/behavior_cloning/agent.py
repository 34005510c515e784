"""Behaviour cloning (Pomerleau 1988), with action chunks (Zhao et al. 2023) as a setting."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor

from common.data import Data
from common.env import Env
from common.masks import Mask, masked
from common.networks import MLP, choose_device, predict, to_tensor
from common.normalizer import Normalizer
from common.optim import Adam
from common.shapes import same_shape

from .config import Config

HELD_OUT_ROWS = 1024  # The held-out loss is measured on about this many steps, at most.


def cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """−mean log π(a|s), for the expert's discrete action a."""
    same_shape(logits[..., 0], label)
    return -logits.log_softmax(-1).gather(-1, label[..., None]).mean()


def regression_loss(action: Tensor, label: Tensor, kind: str) -> Tensor:
    """mean |â − a| or mean (â − a)². Of labels that disagree, these learn the median and the mean."""
    same_shape(action, label)
    return (action - label).abs().mean() if kind == "l1" else (action - label).square().mean()


def chunk_rows(rows: np.ndarray, steps_left: np.ndarray, length: int) -> np.ndarray:
    """For each row t, the rows t, t + 1, …, t + length − 1. Past an episode's end, its last row repeats."""
    same_shape(rows, steps_left)
    return rows[:, None] + np.minimum(np.arange(length), steps_left[:, None])


class Agent:
    MODEL = ("network", "normalizer")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        self.discrete = isinstance(env.action_space, Discrete)
        state_size = env.observation_space.shape[0]
        outputs = env.action_space.n if self.discrete else env.action_space.shape[0]
        self.network = MLP(state_size, config.hidden, config.chunk * outputs).to(self.device)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.normalizer = Normalizer((state_size,), clip=10)
        self.plan: list[np.ndarray] = []  # The outputs for the rest of the chunk that is being played.

    def reset(self) -> None:
        self.plan = []

    def current_plan(self, state: np.ndarray) -> list[np.ndarray]:
        if self.plan:
            return self.plan
        chunk = predict(self.network, self.normalizer(state)).reshape(self.config.chunk, -1)
        return list(chunk[: self.config.replan_every])

    def act(self, state: np.ndarray, mask: Mask = None) -> Any:
        output, *self.plan = self.current_plan(state)
        if self.discrete:
            return int(masked(output, mask).argmax())
        return output.clip(self.action_space.low, self.action_space.high)

    def action_probabilities(self, state: np.ndarray, mask: Mask = None) -> np.ndarray | None:
        if not self.discrete:
            return None
        return torch.from_numpy(masked(self.current_plan(state)[0], mask)).softmax(-1).numpy()

    def loss(self, data: Data, rows: np.ndarray) -> Tensor:
        state = to_tensor(self.normalizer(data.state[rows]), self.device)
        label = to_tensor(data.label[chunk_rows(rows, data.steps_left[rows], self.config.chunk)], self.device)
        output = self.network(state).unflatten(1, (self.config.chunk, -1))
        if self.discrete:
            return cross_entropy(output, label)
        return regression_loss(output, label, self.config.loss)

    def learn(self, data: Data) -> Tensor:
        loss = self.loss(data, self.rng.integers(len(data), size=self.config.batch_size))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    @torch.no_grad()
    def held_out_loss(self, data: Data) -> Tensor:
        return self.loss(data, np.arange(0, len(data), 1 + len(data) // HELD_OUT_ROWS))
