"""C51 (Bellemare et al. 2017), with Double DQN and n-step returns as switches."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.actions import action_head, any_action
from common.env import Env
from common.networks import MLP, choose_device, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.support import Support

from .config import Config


def td_target(reward: Tensor, atoms: Tensor, terminated: Tensor, gamma: Tensor) -> Tensor:
    """Takes r, terminated and γ for each row, and the atoms z. Gives Tzⱼ = r + γ·zⱼ, as (batch, atom).

    Where s′ is terminal, that is just r. A time limit is not terminal.
    """
    same_shape(reward, terminated, gamma)
    return reward[:, None] + (gamma * ~terminated)[:, None] * atoms


def project(returns: Tensor, probs: Tensor, atoms: Tensor) -> Tensor:
    """Takes returns and their probabilities, each (batch, atom). Gives the probabilities of the atoms.

    Each return's probability is split between the two atoms around it, and the nearer one gets more. A return
    beyond the support counts as the atom at that end.
    """
    same_shape(returns, probs)
    place = ((returns - atoms[0]) / (atoms[1] - atoms[0])).clamp(0, len(atoms) - 1)
    lower = place.floor().clamp(max=len(atoms) - 2).long()
    upper_share = place - lower
    projected = torch.zeros_like(probs).scatter_add(1, lower, probs * (1 - upper_share))
    return projected.scatter_add(1, lower + 1, probs * upper_share)


def cross_entropy(target: Tensor, log_probs: Tensor) -> Tensor:
    """Takes the target m and log p, each (batch, atom). Gives −Σᵢ mᵢ·log pᵢ for each row."""
    same_shape(target, log_probs)
    return -(target * log_probs).sum(1)


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """Takes n rewards in a row, and gives r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁."""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


class Network(nn.Module):
    def __init__(self, inputs: int | Box, hidden: Sequence[int], n_actions: int, n_atoms: int) -> None:
        super().__init__()
        self.body = MLP(inputs, hidden, n_actions * n_atoms)
        self.n_atoms = n_atoms

    def forward(self, state: Tensor) -> Tensor:
        """Gives each atom's log-probability for each action, as (…, action, atom)."""
        return self.body(state).unflatten(-1, (-1, self.n_atoms)).log_softmax(-1)

    def output_layers(self) -> list[nn.Module]:
        """Gives the layers that make the logits. The support rewrites them when its atoms move."""
        return [self.body.layers[-1]]


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        states, actions = env.observation_space, env.action_space
        self.network = Network(states, config.hidden, int(actions.n), config.n_atoms).to(device)
        self.head = action_head(states)
        self.target = target_copy(self.network)
        self.support = Support(config, self.network, self.target, states)  # Holds the atoms z₀ … z₅₀.
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)
        self.replay = Replay(config.buffer_size, states, actions, device)
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Gives Q(s, ·), where Q(s, a) = Σᵢ zᵢ·pᵢ(s, a)."""
        return self.head(np.exp(predict(self.network, state)) @ self.support.atoms.cpu().numpy(), state)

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
        """Takes one step. Stores each step once its n rewards are known, or its episode is over.

        The support sees the reward first, and widens if the returns need it.
        """
        self.support.fit(reward, terminated, done, lambda: self.value(next_state))
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            self.replay.add(first_state, first_action, total, next_state, terminated, span=len(rewards))

    def loss(self, batch: Batch) -> Tensor:
        """Gives the mean cross-entropy between p(s, a) and its target, whose discount is γ to the `span`.

        The target is the target network's distribution for the best next action, moved by `td_target` and
        projected onto the atoms.
        """
        rows, atoms = torch.arange(len(batch.action)), self.support.atoms
        with torch.no_grad():
            next_probs = self.target(batch.next_state).exp()
            # One network that both chooses and values overestimates. Two are Double DQN.
            choosing_probs = self.network(batch.next_state).exp() if self.config.double else next_probs
            best = self.head(choosing_probs @ atoms, batch.next_state).argmax(1)
            returns = td_target(batch.reward, atoms, batch.terminated, self.config.gamma**batch.span)
            target = project(returns, next_probs[rows, best], atoms)
        return cross_entropy(target, self.network(batch.state)[rows, batch.action]).mean()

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
