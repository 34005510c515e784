"""Rainbow (Hessel et al. 2018). With its six switches off it is DQN."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from common.env import Env
from common.masks import Mask, masked, random_action
from common.networks import choose_device, predict, target_copy, to_tensor, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.support import Support

from .config import Config
from .network import Network
from .priorities import SumTree, importance_weights, priority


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


def kl_divergence(target: Tensor, log_probs: Tensor) -> Tensor:
    """Σᵢ mᵢ·(log mᵢ − log pᵢ), for each row. It has the cross-entropy's gradient, and is 0 where p = m."""
    same_shape(target, log_probs)
    return (target.xlogy(target) - target * log_probs).sum(1)


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁"""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = self.device = choose_device(config)
        self.n_actions = int(env.action_space.n)
        self.network = Network(config, env.observation_space, self.n_actions).to(device)
        self.target = target_copy(self.network)
        self.support = Support(config, self.network, self.target)  # Holds the atoms z₀ … z₅₀.
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)
        self.replay = Replay(config.buffer_size, env.observation_space, env.action_space, device)
        self.priorities, self.highest_priority = SumTree(config.buffer_size), 1.0
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        return masked(self.action_values(state), mask).argmax(-1).tolist()

    def value(self, state: np.ndarray, mask: Mask = None) -> float:
        return float(masked(self.action_values(state), mask).max())

    def action_values(self, state: np.ndarray) -> np.ndarray:
        return self.q_values(to_tensor(predict(self.network, state), self.device)).cpu().numpy()

    def q_values(self, outputs: Tensor) -> Tensor:
        """Q(s, a) = Σᵢ zᵢ·pᵢ(s, a), from the network's outputs."""
        return outputs.exp() @ self.support.atoms if self.config.distributional else outputs[..., 0]

    @torch.no_grad()
    def explore(self, state: np.ndarray, epsilon: float, mask: Mask = None) -> int:
        if self.rng.random() < epsilon:
            return random_action(self.n_actions, mask, self.rng)
        self.network.draw_noise(self.rng)
        return int(masked(self.q_values(self.network(to_tensor(state, self.device))), mask).argmax())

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
        if self.config.distributional:
            self.support.fit(reward, terminated, done, lambda: self.value(next_state, next_mask))
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            span = len(rewards)
            place = self.replay.add(first_state, first_action, total, next_state, terminated, span, next_mask)
            self.priorities.set(place, self.highest_priority)  # So that it is soon replayed once.

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss of each transition, and the error that sets its priority."""
        rows, gamma = torch.arange(len(batch.action)), self.config.gamma**batch.span
        with torch.no_grad():
            valuing = self.target(batch.next_state)
            choosing = self.network(batch.next_state) if self.config.double else valuing
            following = valuing[rows, masked(self.q_values(choosing), batch.next_mask).argmax(1)]
        outputs = self.network(batch.state)[rows, batch.action]
        if not self.config.distributional:
            errors = (td_target(batch.reward, following, batch.terminated, gamma) - outputs)[:, 0]
            return errors.square() / 2, errors
        returns = td_target(batch.reward, self.support.atoms, batch.terminated, gamma)
        divergences = kl_divergence(project(returns, following.exp(), self.support.atoms), outputs)
        return divergences, divergences

    def learn(self, beta: float) -> Tensor:
        config = self.config
        places, probs = self.priorities.sample(config.batch_size, self.rng)
        self.network.draw_noise(self.rng)
        self.target.draw_noise(self.rng)
        losses, errors = self.losses(self.replay.take(places))
        alpha = config.priority_exponent if config.prioritized else 0.0
        priorities = priority(errors.detach().cpu().numpy(), alpha)
        self.priorities.set(places, priorities)
        self.highest_priority = max(self.highest_priority, float(priorities.max()))
        loss = (to_tensor(importance_weights(probs, beta), self.device) * losses).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        update_target(self.target, self.network)
