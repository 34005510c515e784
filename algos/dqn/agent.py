"""DQN (Mnih et al. 2015), with Double DQN, a dueling head and n-step returns as switches."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.env import Env
from common.masks import Mask, masked, random_action
from common.networks import MLP, choose_device, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.vision import Features

from .config import Config


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float | Tensor) -> Tensor:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def value_of_best(choosing_q: Tensor, valuing_q: Tensor) -> Tensor:
    """Q₂(s′, argmax Q₁(s′, ·)). One network in both roles is DQN's max, which overestimates; two are Double
    DQN (van Hasselt et al. 2016)."""
    same_shape(choosing_q, valuing_q)
    return valuing_q.gather(1, choosing_q.argmax(1, keepdim=True))[:, 0]


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁"""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


def dueling_q(value: Tensor, advantages: Tensor) -> Tensor:
    """Q = V + A − mean A (Wang et al. 2016). Subtracting the mean makes V and A unique."""
    return value + advantages - advantages.mean(-1, keepdim=True)


class TwoStreams(nn.Module):
    """Shared layers, then a stream for V(s) and one for the advantages, each with its own hidden layer."""

    def __init__(self, inputs: int | Box, hidden: Sequence[int], n_actions: int) -> None:
        super().__init__()
        self.features = Features(inputs)
        sizes = (self.features.size, *hidden[:-1])
        self.shared = nn.Sequential(*(nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairwise(sizes)))
        self.value, self.advantages = MLP(sizes[-1], hidden[-1:], 1), MLP(sizes[-1], hidden[-1:], n_actions)

    def forward(self, state: Tensor) -> Tensor:
        features = self.shared(self.features(state))
        return torch.cat([self.value(features), self.advantages(features)], dim=-1)


class DuelingNetwork(nn.Module):
    def __init__(
        self, inputs: int | Box, hidden: Sequence[int], n_actions: int, streams: bool = True
    ) -> None:
        super().__init__()
        self.body = TwoStreams(inputs, hidden, n_actions) if streams else MLP(inputs, hidden, 1 + n_actions)

    def forward(self, state: Tensor) -> Tensor:
        outputs = self.body(state)
        return dueling_q(outputs[..., :1], outputs[..., 1:])


class Agent:
    MODEL = ("network",)
    ACTS_ON_BATCHES = True  # `act` also takes an array of states, which makes evaluation faster.

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        self.n_actions = int(env.action_space.n)
        sizes = env.observation_space, config.hidden, self.n_actions
        network = DuelingNetwork(*sizes, config.dueling_streams) if config.dueling else MLP(*sizes)
        self.network = network.to(device)
        self.target = target_copy(self.network)
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)
        self.replay = Replay(config.buffer_size, env.observation_space, env.action_space, device)
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        return masked(predict(self.network, state), mask).argmax(-1).tolist()

    def value(self, state: np.ndarray, mask: Mask = None) -> float:
        return float(masked(predict(self.network, state), mask).max())

    def action_values(self, state: np.ndarray) -> np.ndarray:
        return predict(self.network, state)

    def explore(self, state: np.ndarray, epsilon: float, mask: Mask = None) -> int:
        if self.rng.random() < epsilon:
            return random_action(self.n_actions, mask, self.rng)
        return self.act(state, mask)

    def remember(
        self,
        state: np.ndarray,
        action: int,
        reward: float,
        next_state: np.ndarray,
        terminated: bool,
        done: bool,
        next_mask: Mask = None,
    ) -> None:
        """Stores each step once its n rewards are known, or its episode is over."""
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            self.replay.add(first_state, first_action, total, next_state, terminated, len(rewards), next_mask)

    def loss(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            next_q = self.target(batch.next_state)
            choosing_q = self.network(batch.next_state) if self.config.double else next_q
            next_value = value_of_best(masked(choosing_q, batch.next_mask), next_q)
            target = td_target(batch.reward, next_value, batch.terminated, self.config.gamma**batch.span)
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        return nn.functional.huber_loss(q, target, delta=self.config.huber_delta)

    def learn(self) -> Tensor:
        loss = self.loss(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        update_target(self.target, self.network)
