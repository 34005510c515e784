"""Behaviour cloning (Pomerleau 1988), with action chunks (Zhao et al. 2023) as a setting."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete, flatdim
from torch import Tensor

from common.actions import action_head
from common.data import Data
from common.env import Env
from common.networks import MLP, choose_device, predict, to_tensor
from common.optim import Adam
from common.shapes import same_shape

from .config import Config

HELD_OUT_ROWS = 1024  # The held-out loss is measured on about this many steps, at most.


def cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """Takes logits (…, actions) and the expert's discrete actions a (…). Gives −mean log π(a|s)."""
    same_shape(logits[..., 0], label)
    return -logits.log_softmax(-1).gather(-1, label[..., None]).mean()


def regression_loss(action: Tensor, label: Tensor, kind: str) -> Tensor:
    """Takes predicted actions â and the expert's a. Gives mean |â − a| for "l1", and else mean (â − a)².

    Of labels that disagree, these learn the median and the mean.
    """
    same_shape(action, label)
    return (action - label).abs().mean() if kind == "l1" else (action - label).square().mean()


def chunk_rows(rows: np.ndarray, steps_left: np.ndarray, length: int) -> np.ndarray:
    """Gives the rows t, t + 1, …, t + length − 1 for each row t, in the shape (rows, length).

    `steps_left` counts the steps of t's episode that follow it. Past the end, the last row repeats.
    """
    same_shape(rows, steps_left)
    return rows[:, None] + np.minimum(np.arange(length), steps_left[:, None])


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        self.discrete = isinstance(env.action_space, Discrete)
        states = env.observation_space
        outputs = flatdim(env.action_space)  # A logit for each discrete action, or a continuous one's size.
        self.network = MLP(states, config.hidden, config.chunk * outputs).to(self.device)
        self.head = action_head(states)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.plan: list[np.ndarray] = []  # The outputs for the rest of the chunk that is being played.

    def reset(self) -> None:
        """Drops the rest of the chunk, at the start of an episode."""
        self.plan = []

    def current_plan(self, state: np.ndarray) -> list[np.ndarray]:
        """Gives the outputs still to be played, or else the first `replan_every` of a new chunk."""
        if self.plan:
            return self.plan
        chunk = predict(self.network, state).reshape(self.config.chunk, -1)
        return list(chunk[: self.config.replan_every])

    def act(self, state: np.ndarray) -> Any:
        """Gives the plan's next action, the most likely one or one clipped to its bounds, and uses it up."""
        output, *self.plan = self.current_plan(state)
        if self.discrete:
            return int(self.head(output, state).argmax())
        return output.clip(self.action_space.low, self.action_space.high)

    def action_probabilities(self, state: np.ndarray) -> np.ndarray | None:
        """Gives π(·|s) for the plan's next step, or None for continuous actions."""
        if not self.discrete:
            return None
        logits = self.head(self.current_plan(state)[0], state)
        return torch.from_numpy(logits).softmax(-1).numpy()

    def loss(self, data: Data, rows: np.ndarray) -> Tensor:
        """Gives the loss between the chunks that are predicted from those rows and the expert's labels."""
        state = to_tensor(data.state[rows], self.device)
        label = to_tensor(data.label[chunk_rows(rows, data.steps_left[rows], self.config.chunk)], self.device)
        output = self.network(state).unflatten(1, (self.config.chunk, -1))
        if self.discrete:
            return cross_entropy(output, label)
        return regression_loss(output, label, self.config.loss)

    def learn(self, data: Data) -> Tensor:
        """Takes a gradient step on a random batch of the data's rows, and gives the loss."""
        loss = self.loss(data, self.rng.integers(len(data), size=self.config.batch_size))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    @torch.no_grad()
    def held_out_loss(self, data: Data) -> Tensor:
        """Gives the loss on evenly spread rows of the data, without a gradient."""
        return self.loss(data, np.arange(0, len(data), 1 + len(data) // HELD_OUT_ROWS))
