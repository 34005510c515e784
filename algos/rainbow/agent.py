"""Rainbow (Hessel et al. 2018). With its six switches off it is DQN."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from common.actions import action_head, any_action
from common.env import Env
from common.networks import choose_device, predict, target_copy, to_tensor, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.support import Support

from .config import Config
from .network import Network
from .priorities import SumTree, importance_weights, priority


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


def kl_divergence(target: Tensor, log_probs: Tensor) -> Tensor:
    """Takes the target m and log p, each (batch, atom). Gives Σᵢ mᵢ·(log mᵢ − log pᵢ) for each row.

    It has the cross-entropy's gradient, and is 0 where p = m.
    """
    same_shape(target, log_probs)
    return (target.xlogy(target) - target * log_probs).sum(1)


def n_step_reward(rewards: Sequence[float], gamma: float) -> float:
    """Takes n rewards in a row, and gives r₀ + γ·r₁ + … + γⁿ⁻¹·rₙ₋₁."""
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = self.device = choose_device(config)
        states, actions = env.observation_space, env.action_space
        self.network = Network(config, states, int(actions.n)).to(device)
        self.head = action_head(states)
        self.target = target_copy(self.network)
        self.support = Support(config, self.network, self.target, states)  # Holds the atoms z₀ … z₅₀.
        self.optimizer = Adam(self.network.parameters(), config.lr, max_grad_norm=config.max_grad_norm)
        self.replay = Replay(config.buffer_size, states, actions, device)
        self.priorities = SumTree(config.buffer_size)
        self.highest_priority = 1.0
        self.recent: deque[tuple[np.ndarray, int, float]] = deque()  # Steps that wait for their n rewards.

    def q_values(self, outputs: Tensor, state: Tensor) -> Tensor:
        """Takes the network's outputs for a state. Gives Q(s, ·), where Q(s, a) = Σᵢ zᵢ·pᵢ(s, a).

        Without `distributional`, the only atom holds Q itself. The values go through `self.head`.
        """
        q = outputs.exp() @ self.support.atoms if self.config.distributional else outputs[..., 0]
        return self.head(q, state)

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Gives Q(s, ·), without noise."""
        outputs = to_tensor(predict(self.network, state), self.device)
        return self.q_values(outputs, to_tensor(state, self.device)).cpu().numpy()

    def act(self, state: np.ndarray) -> int:
        """Gives the state's best action."""
        return self.action_values(state).argmax(-1).tolist()

    def value(self, state: np.ndarray) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.action_values(state).max())

    @torch.no_grad()
    def explore(self, state: np.ndarray, epsilon: float) -> int:
        """Gives any action with probability ε, and else the best one under newly drawn noise."""
        if self.rng.random() < epsilon:
            return any_action(self.action_values(state), self.rng)
        self.network.draw_noise(self.rng)
        inputs = to_tensor(state, self.device)
        return int(self.q_values(self.network(inputs), inputs).argmax())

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

        It gets the highest priority so far. With `distributional`, the support sees the reward first.
        """
        if self.config.distributional:
            self.support.fit(reward, terminated, done, lambda: self.value(next_state))
        self.recent.append((state, action, reward))
        while self.recent and (done or len(self.recent) == self.config.n_step):
            rewards = [reward for _, _, reward in self.recent]
            first_state, first_action, _ = self.recent.popleft()
            total = n_step_reward(rewards, self.config.gamma)
            place = self.replay.add(
                first_state, first_action, total, next_state, terminated, span=len(rewards)
            )
            self.priorities.set(place, self.highest_priority)  # So that it is soon replayed once.

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Gives the loss of each transition, and the error that sets its priority.

        With `distributional`, both are the KL divergence from the projected target. Without, the error is the
        TD error δ, and the loss is δ²/2. The discount is γ to the `span`.
        """
        rows, gamma = torch.arange(len(batch.action)), self.config.gamma**batch.span
        with torch.no_grad():
            valuing = self.target(batch.next_state)
            choosing = self.network(batch.next_state) if self.config.double else valuing
            best = self.q_values(choosing, batch.next_state).argmax(1)
            following = valuing[rows, best]
        outputs = self.network(batch.state)[rows, batch.action]
        if not self.config.distributional:
            errors = (td_target(batch.reward, following, batch.terminated, gamma) - outputs)[:, 0]
            return errors.square() / 2, errors
        returns = td_target(batch.reward, self.support.atoms, batch.terminated, gamma)
        divergences = kl_divergence(project(returns, following.exp(), self.support.atoms), outputs)
        return divergences, divergences

    def learn(self, beta: float) -> Tensor:
        """Takes a gradient step on a batch that is drawn by priority, and gives the loss.

        Both networks get new noise first. The errors become the new priorities, and each transition's loss is
        multiplied by its importance weight, whose exponent is β.
        """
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
        """Copies the network's weights into the target network."""
        update_target(self.target, self.network)
