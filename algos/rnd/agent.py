"""Random network distillation (Burda et al. 2019), on DQN."""

import numpy as np
import torch
from torch import Tensor, nn

from common.actions import any_action
from common.env import Env
from common.networks import MLP, choose_device, predict, target_copy, to_tensor, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config


def prediction_error(prediction: Tensor, features: Tensor) -> Tensor:
    """Takes f̂(s) and f(s), each (batch, features). Gives mean (f̂(s) − f(s))² for each state.

    It falls only in states like those that f̂ has learned from.
    """
    same_shape(prediction, features)
    return (prediction - features).square().mean(-1)


def scaled_bonus(errors: Tensor) -> Tensor:
    """Gives each error over the root of their mean square. Unlike them, it does not shrink as f̂ learns."""
    return errors / (errors.square().mean().sqrt() + 1e-12)


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def q_loss(network: nn.Module, target: nn.Module, batch: Batch, reward: Tensor, gamma: float) -> Tensor:
    """Gives the mean squared error between Q(s, a) and r + γ·max Q′(s′, ·), where Q′ is `target`.

    `reward` is the environment's reward or the bonus, for each row of the batch.
    """
    with torch.no_grad():
        next_value = target(batch.next_state).amax(1)
    q = network(batch.state).gather(1, batch.action[:, None])[:, 0]
    return nn.functional.mse_loss(q, td_target(reward, next_value, batch.terminated, gamma))


class Agent:
    MODEL = ("network", "bonus_network", "predictor", "random_network")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = device = choose_device(config)
        states, actions = env.observation_space, env.action_space
        self.network = MLP(states, config.hidden, actions).to(device)  # Q, of the rewards
        self.bonus_network = MLP(states, config.hidden, actions).to(device)  # Qᵇ, of the bonuses
        self.target, self.bonus_target = target_copy(self.network), target_copy(self.bonus_network)
        self.optimizer = Adam([*self.network.parameters(), *self.bonus_network.parameters()], config.lr)
        self.replay = Replay(config.buffer_size, states, actions, device)

        sizes = states, config.hidden, config.features
        self.random_network = MLP(*sizes, output_gain=1.0).to(device).requires_grad_(False)  # f
        self.predictor = MLP(*sizes, output_gain=1.0).to(device)  # f̂
        self.predictor_optimizer = Adam(self.predictor.parameters(), config.predictor_lr)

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
        """Gives any action with probability ε, and else the best one by Q + β·Qᵇ.

        An evaluation uses `act`, which has no curiosity.
        """
        values = self.action_values(state)
        if self.config.bonus_weight:
            values = values + self.config.bonus_weight * predict(self.bonus_network, state)
        return any_action(values, self.rng) if self.rng.random() < epsilon else int(values.argmax())

    def novelty(self, states: Tensor) -> Tensor:
        """Gives the predictor's error for each of the states."""
        return prediction_error(self.predictor(states), self.random_network(states))

    def fit_predictor(self, states: list[np.ndarray]) -> Tensor:
        """Takes a gradient step on the mean error for an episode's states, and gives that loss.

        Each visit is learned from only once, so a state's error falls with its number of visits.
        """
        loss = self.novelty(to_tensor(np.array(states), self.device)).mean()
        self.predictor_optimizer.zero_grad()
        loss.backward()
        self.predictor_optimizer.step()
        return loss

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Gives `loss` for Q and `bonus_loss` for Qᵇ. A bonus is the scaled novelty of the next state."""
        config = self.config
        with torch.no_grad():
            bonus = scaled_bonus(self.novelty(batch.next_state))  # As it is now, and not as it was then.
        return {
            "loss": q_loss(self.network, self.target, batch, batch.reward, config.gamma),
            "bonus_loss": q_loss(self.bonus_network, self.bonus_target, batch, bonus, config.bonus_gamma),
        }

    def learn(self) -> dict[str, Tensor]:
        """Takes a gradient step for both value networks on one replayed batch, and gives the losses."""
        losses = self.losses(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        (losses["loss"] + losses["bonus_loss"]).backward()
        self.optimizer.step()
        return losses

    def update_target(self) -> None:
        """Copies both value networks' weights into their target networks."""
        update_target(self.target, self.network)
        update_target(self.bonus_target, self.bonus_network)
