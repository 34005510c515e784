"""PQN (Gallici et al. 2025): Q(λ) on parallel environments, with no replay buffer and no target network."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.env import Env
from common.masks import Mask, masked
from common.networks import choose_device, predict, to_tensor
from common.optim import Adam
from common.shapes import same_shape
from common.vision import Features

from .config import Config


class Rollout(NamedTuple):
    """What was played. Each array starts with the axes (step, environment)."""

    state: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_value: np.ndarray  # max Q(s′, ·)
    terminated: np.ndarray
    truncated: np.ndarray


class Batch(NamedTuple):
    """What the loss needs, one transition a row."""

    state: Tensor
    action: Tensor
    target: Tensor


def lambda_returns(
    reward: np.ndarray,
    next_value: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    q_lambda: float,
) -> np.ndarray:
    """Gₜ = rₜ + γ·((1 − λ)·max Q(s′, ·) + λ·Gₜ₊₁), or just rₜ where s′ is terminal (Peng and Williams 1994).

    At a time limit and at the rollout's end there is no Gₜ₊₁, and max Q(s′, ·) stands in for it.
    """
    same_shape(reward, next_value, terminated, truncated)
    returns, following = np.zeros_like(reward), next_value[-1]
    for t in reversed(range(len(reward))):
        following = np.where(truncated[t], next_value[t], following)
        mixture = (1 - q_lambda) * next_value[t] + q_lambda * following
        returns[t] = following = reward[t] + gamma * mixture * ~terminated[t]
    return returns


def make_network(states: Box, hidden: Sequence[int], n_actions: int, layer_norm: bool) -> nn.Module:
    """Layer normalisation keeps the values of unseen states bounded, so no target network is needed."""
    features = Features(states, layer_norm)
    sizes = (features.size, *hidden)
    layers: list[nn.Module] = [features]
    for inputs, outputs in pairwise(sizes):
        layers += [
            nn.Linear(inputs, outputs),
            nn.LayerNorm(outputs) if layer_norm else nn.Identity(),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], n_actions))


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        self.n_actions = int(env.action_space.n)
        network = make_network(env.observation_space, config.hidden, self.n_actions, config.layer_norm)
        self.network = network.to(self.device)
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        return masked(predict(self.network, state), mask).argmax(-1).tolist()

    def value(self, state: np.ndarray, mask: Mask = None) -> np.ndarray:
        """For one state or an array of them."""
        return masked(predict(self.network, state), mask).max(-1)

    def action_values(self, state: np.ndarray) -> np.ndarray:
        return predict(self.network, state)

    def explore(self, states: np.ndarray, epsilon: float, masks: Mask = None) -> np.ndarray:
        random = masked(self.rng.random((len(states), self.n_actions)), masks).argmax(1)
        return np.where(self.rng.random(len(states)) < epsilon, random, self.act(states, masks))

    def prepare(self, rollout: Rollout) -> Batch:
        """The targets stay fixed during the epochs."""
        outcomes = rollout.reward, rollout.next_value, rollout.terminated, rollout.truncated
        returns = lambda_returns(*outcomes, self.config.gamma, self.config.q_lambda)
        columns = rollout.state, rollout.action, returns
        return Batch._make(to_tensor(column, self.device).flatten(0, 1) for column in columns)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        order = to_tensor(self.rng.permutation(len(batch.state)), self.device)
        for rows in order.split(self.config.batch_size):
            yield Batch._make(column.index_select(0, rows) for column in batch)

    def loss(self, batch: Batch) -> Tensor:
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        same_shape(q, batch.target)
        return (q - batch.target).square().mean() / 2

    def learn(self, batch: Batch) -> Tensor:
        loss = self.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss
