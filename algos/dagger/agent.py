"""DAgger (Ross et al. 2011): cloning, on the states that the learner itself reaches."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete, flatdim
from torch import Tensor

from common.actions import action_head
from common.env import Env
from common.networks import MLP, choose_device, predict, to_tensor
from common.optim import Adam
from common.shapes import same_shape

from .config import Config


def expert_share(decay: float, rounds: int) -> float:
    """Gives βᵢ = pⁱ, the probability that the expert's action is played in round i. Round 0 has β = 1."""
    return decay**rounds


def imitation_loss(output: Tensor, label: Tensor) -> Tensor:
    """Takes the network's outputs and the expert's actions a, one a row, and gives the loss.

    That is −mean log π(a|s) for discrete actions, and mean |â − a| for continuous ones, which are floats.
    """
    if label.is_floating_point():
        same_shape(output, label)
        return (output - label).abs().mean()
    return -output.log_softmax(-1).gather(-1, label[:, None]).mean()


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        self.discrete = isinstance(env.action_space, Discrete)
        states = env.observation_space
        outputs = flatdim(env.action_space)  # A logit for each discrete action, or a continuous one's size.
        self.network = MLP(states, config.hidden, outputs).to(self.device)
        self.head = action_head(states)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.states = np.zeros((0, *env.plain_space.shape), np.float32)
        self.labels = np.zeros((0, *env.action_space.shape), env.action_space.dtype)
        self.rounds = 0

    def act(self, state: np.ndarray) -> Any:
        """Gives the state's most likely action, or a continuous one clipped to its bounds."""
        output = predict(self.network, state)
        if self.discrete:
            return self.head(output, state).argmax(-1).tolist()
        return output.clip(self.action_space.low, self.action_space.high)

    def action_probabilities(self, state: np.ndarray) -> np.ndarray | None:
        """Gives π(·|s), or None for continuous actions."""
        if not self.discrete:
            return None
        logits = self.head(predict(self.network, state), state)
        return torch.from_numpy(logits).softmax(-1).numpy()

    def aggregate(self, states: list[np.ndarray], labels: list[Any]) -> None:
        """Adds a round's states and labels to all earlier ones, D ← D ∪ Dᵢ, and counts the round."""
        self.states = np.concatenate([self.states, states])
        self.labels = np.concatenate([self.labels, labels])
        self.rounds += 1

    def learn(self) -> Tensor:
        """Takes a gradient step on a random batch of all labelled states so far, and gives the loss."""
        rows = self.rng.integers(len(self.states), size=self.config.batch_size)
        output = self.network(to_tensor(self.states[rows], self.device))
        loss = imitation_loss(output, to_tensor(self.labels[rows], self.device))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss
