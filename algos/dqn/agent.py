"""DQN (Mnih et al. 2015), with Double DQN, a dueling head and n-step returns as switches."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from common.actions import any_action
from common.env import Env
from common.networks import MLP, choose_device, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config
from .dueling import DuelingNetwork


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float | Tensor) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def value_of_best(choosing_q: Tensor, valuing_q: Tensor) -> Tensor:
    """Takes Q₁ and Q₂, each of shape (batch, actions). Gives Q₂(s′, argmax Q₁(s′, ·)) for each row."""
    same_shape(choosing_q, valuing_q)
    return valuing_q.gather(1, choosing_q.argmax(1, keepdim=True))[:, 0]


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """Takes n rewards in a row, and gives r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁."""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        states, actions = env.observation_space, env.action_space
        if config.dueling:
            self.network: nn.Module = DuelingNetwork(env, config.hidden).to(device)
        else:
            self.network = MLP(states, config.hidden, actions).to(device)
        self.target = target_copy(self.network)
        self.optimizer = Adam(self.network.parameters(), config.lr, config.adam_eps, config.max_grad_norm)
        self.replay = Replay(config.buffer_size, states, actions, device)
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Gives Q(s, ·)."""
        return predict(self.network, state)

    def act(self, state: np.ndarray) -> int:
        """Gives the state's best action."""
        return self.action_values(state).argmax(-1).tolist()

    def value(self, state: np.ndarray) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.action_values(state).max())

    def explore(self, state: np.ndarray, epsilon: float) -> int:
        """Gives any action with probability ε, and else the best one."""
        values = self.action_values(state)
        return any_action(values, self.rng) if self.rng.random() < epsilon else int(values.argmax())

    def remember(
        self,
        state: np.ndarray,
        action: int,
        reward: float,
        next_state: np.ndarray,
        terminated: bool,
        done: bool,
    ) -> None:
        """Takes one step. Stores each step once its n rewards are known, or its episode is over."""
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            self.replay.add(first_state, first_action, total, next_state, terminated, span=len(rewards))

    def loss(self, batch: Batch) -> Tensor:
        """Gives the mean Huber loss between Q(s, a) and its target, whose discount is γ to the `span`."""
        with torch.no_grad():
            next_q = self.target(batch.next_state)
            # One network that both chooses and values overestimates. Two are Double DQN.
            choosing_q = self.network(batch.next_state) if self.config.double else next_q
            next_value = value_of_best(choosing_q, next_q)
            target = td_target(batch.reward, next_value, batch.terminated, self.config.gamma**batch.span)
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        return nn.functional.huber_loss(q, target, delta=self.config.huber_delta)

    def learn(self) -> Tensor:
        """Takes a gradient step on a batch from the replay buffer, and gives the loss."""
        loss = self.loss(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        """Copies the network's weights into the target network."""
        update_target(self.target, self.network)
