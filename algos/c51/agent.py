"""C51 (Bellemare et al. 2017), with Double DQN and n-step returns as switches."""

from collections import deque
from collections.abc import Sequence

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
from common.support import Support

from .config import Config


def td_target(reward: Tensor, atoms: Tensor, terminated: Tensor, gamma: Tensor) -> Tensor:
    """Tzⱼ = r + γ·zⱼ for each atom, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, terminated, gamma)
    return reward[:, None] + (gamma * ~terminated)[:, None] * atoms


def project(returns: Tensor, probs: Tensor, atoms: Tensor) -> Tensor:
    """Splits the probability of each return between the two atoms around it. The nearer one gets more."""
    same_shape(returns, probs)
    place = ((returns - atoms[0]) / (atoms[1] - atoms[0])).clamp(0, len(atoms) - 1)
    lower = place.floor().clamp(max=len(atoms) - 2).long()
    upper_share = place - lower
    projected = torch.zeros_like(probs).scatter_add(1, lower, probs * (1 - upper_share))
    return projected.scatter_add(1, lower + 1, probs * upper_share)


def cross_entropy(target: Tensor, log_probs: Tensor) -> Tensor:
    """−Σᵢ mᵢ·log pᵢ, for each row."""
    same_shape(target, log_probs)
    return -(target * log_probs).sum(1)


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁"""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


class Network(nn.Module):
    """For each action, the log-probability of each atom. Gives (batch, action, atom)."""

    def __init__(self, inputs: int | Box, hidden: Sequence[int], n_actions: int, n_atoms: int) -> None:
        super().__init__()
        self.body, self.n_atoms = MLP(inputs, hidden, n_actions * n_atoms), n_atoms

    def forward(self, state: Tensor) -> Tensor:
        return self.body(state).unflatten(-1, (-1, self.n_atoms)).log_softmax(-1)

    def output_layers(self) -> list[nn.Module]:
        return [self.body.layers[-1]]


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        self.n_actions = int(env.action_space.n)
        self.network = Network(env.observation_space, config.hidden, self.n_actions, config.n_atoms).to(
            device
        )
        self.target = target_copy(self.network)
        self.support = Support(config, self.network, self.target)  # Holds the atoms z₀ … z₅₀.
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)
        self.replay = Replay(config.buffer_size, env.observation_space, env.action_space, device)
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        return masked(self.action_values(state), mask).argmax(-1).tolist()

    def value(self, state: np.ndarray, mask: Mask = None) -> float:
        return float(masked(self.action_values(state), mask).max())

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Q(s, a) = Σᵢ zᵢ·pᵢ(s, a)"""
        return np.exp(predict(self.network, state)) @ self.support.atoms.cpu().numpy()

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
        self.support.fit(reward, terminated, done, lambda: self.value(next_state, next_mask))
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            self.replay.add(first_state, first_action, total, next_state, terminated, len(rewards), next_mask)

    def loss(self, batch: Batch) -> Tensor:
        rows, atoms = torch.arange(len(batch.action)), self.support.atoms
        with torch.no_grad():
            next_probs = self.target(batch.next_state).exp()
            choosing_probs = self.network(batch.next_state).exp() if self.config.double else next_probs
            best = masked(choosing_probs @ atoms, batch.next_mask).argmax(1)
            returns = td_target(batch.reward, atoms, batch.terminated, self.config.gamma**batch.span)
            target = project(returns, next_probs[rows, best], atoms)
        return cross_entropy(target, self.network(batch.state)[rows, batch.action]).mean()

    def learn(self) -> Tensor:
        loss = self.loss(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        update_target(self.target, self.network)
