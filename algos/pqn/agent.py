"""PQN (Gallici et al. 2025): Q(λ) on parallel environments, with no replay buffer and no target network."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.actions import action_head, any_actions
from common.env import Env, Rollout
from common.networks import choose_device, predict, to_tensor
from common.optim import Adam
from common.shapes import same_shape
from common.vision import Features

from .config import Config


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
    """Takes arrays by (step, environment), with max Q(s′, ·) as `next_value`. Gives each λ-return.

    Gₜ = rₜ + γ·((1 − λ)·max Q(s′, ·) + λ·Gₜ₊₁), or just rₜ where s′ is terminal (Peng and Williams 1994). At
    a time limit and at the rollout's end there is no Gₜ₊₁, and max Q(s′, ·) stands in for it.
    """
    same_shape(reward, next_value, terminated, truncated)
    returns, following = np.zeros_like(reward), next_value[-1]
    for t in reversed(range(len(reward))):
        following = np.where(truncated[t], next_value[t], following)
        mixture = (1 - q_lambda) * next_value[t] + q_lambda * following
        returns[t] = following = reward[t] + gamma * mixture * ~terminated[t]
    return returns


def make_network(states: Box, hidden: Sequence[int], n_actions: int, layer_norm: bool) -> nn.Module:
    """Gives a network from states to action values, with layer normalisation before each ReLU if wanted.

    That keeps the values of unseen states bounded, so no target network is needed.
    """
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
        states, actions = env.observation_space, env.action_space
        self.network = make_network(states, config.hidden, int(actions.n), config.layer_norm).to(self.device)
        self.head = action_head(states)
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Gives Q(s, ·)."""
        return self.head(predict(self.network, state), state)

    def act(self, state: np.ndarray) -> int:
        """Gives the state's best action."""
        return self.action_values(state).argmax(-1).tolist()

    def value(self, state: np.ndarray) -> np.ndarray:
        """Gives V(s) = max Q(s, ·), for one state or an array of them."""
        return self.action_values(state).max(-1)

    def explore(self, states: np.ndarray, epsilon: float) -> np.ndarray:
        """Gives an action for each of the states: any with probability ε, and else the best one."""
        values = self.action_values(states)
        random = any_actions(values, self.rng)
        return np.where(self.rng.random(len(states)) < epsilon, random, values.argmax(1))

    def prepare(self, rollout: Rollout) -> Batch:
        """Gives the rollout's steps as one batch. The targets are λ-returns, fixed during the epochs."""
        config = self.config
        next_value = np.array([self.value(states) for states in rollout.next_state])
        returns = lambda_returns(
            rollout.reward, next_value, rollout.terminated, rollout.truncated, config.gamma, config.q_lambda
        )
        columns = rollout.state, rollout.action, returns
        return Batch(*(to_tensor(column, self.device).flatten(0, 1) for column in columns))

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        """Gives all rows of the batch once, in random order, `batch_size` at a time."""
        order = to_tensor(self.rng.permutation(len(batch.state)), self.device)
        for rows in order.split(self.config.batch_size):
            yield Batch(*(column.index_select(0, rows) for column in batch))

    def loss(self, batch: Batch) -> Tensor:
        """Gives half the mean squared error between Q(s, a) and its target."""
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        same_shape(q, batch.target)
        return (q - batch.target).square().mean() / 2

    def learn(self, batch: Batch) -> Tensor:
        """Takes a gradient step on a minibatch, and gives the loss."""
        loss = self.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss
