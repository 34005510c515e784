"""Random network distillation (Burda et al. 2019), on DQN."""

import numpy as np
import torch
from torch import Tensor, nn

from common.env import Env
from common.masks import Mask, masked, random_action
from common.networks import MLP, choose_device, predict, target_copy, to_tensor, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config


def prediction_error(prediction: Tensor, features: Tensor) -> Tensor:
    """mean (f̂(s) − f(s))², for each state. It falls only in states like those that f̂ has learned from."""
    same_shape(prediction, features)
    return (prediction - features).square().mean(-1)


def scaled_bonus(errors: Tensor) -> Tensor:
    """Each error over the root of their mean square. All errors shrink as f̂ learns, and this does not."""
    return errors / (errors.square().mean().sqrt() + 1e-12)


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def q_loss(network: nn.Module, target: nn.Module, batch: Batch, reward: Tensor, gamma: float) -> Tensor:
    """DQN's loss, for the environment's reward or for the bonus."""
    with torch.no_grad():
        next_value = masked(target(batch.next_state), batch.next_mask).amax(1)
    q = network(batch.state).gather(1, batch.action[:, None])[:, 0]
    return nn.functional.mse_loss(q, td_target(reward, next_value, batch.terminated, gamma))


class Agent:
    MODEL = ("network", "bonus_network", "predictor", "random_network")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = device = choose_device(config)
        self.n_actions, states = int(env.action_space.n), env.observation_space
        self.network = MLP(states, config.hidden, self.n_actions).to(device)  # Q, of the rewards
        self.bonus_network = MLP(states, config.hidden, self.n_actions).to(device)  # Qᵇ, of the bonuses
        self.target, self.bonus_target = target_copy(self.network), target_copy(self.bonus_network)
        self.optimizer = Adam([*self.network.parameters(), *self.bonus_network.parameters()], config.lr)
        self.replay = Replay(config.buffer_size, states, env.action_space, device)

        sizes = states, config.hidden, config.features
        self.random_network = MLP(*sizes, output_gain=1.0).to(device).requires_grad_(False)  # f
        self.predictor = MLP(*sizes, output_gain=1.0).to(device)  # f̂
        self.predictor_optimizer = Adam(self.predictor.parameters(), config.predictor_lr)

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        return int(masked(self.action_values(state), mask).argmax())

    def value(self, state: np.ndarray, mask: Mask = None) -> float:
        return float(masked(self.action_values(state), mask).max())

    def action_values(self, state: np.ndarray) -> np.ndarray:
        return predict(self.network, state)

    def explore(self, state: np.ndarray, epsilon: float, mask: Mask = None) -> int:
        """ε-greedy in Q + β·Qᵇ. An evaluation uses `act`, which has no curiosity."""
        if self.rng.random() < epsilon:
            return random_action(self.n_actions, mask, self.rng)
        values = self.action_values(state) + self.config.bonus_weight * predict(self.bonus_network, state)
        return int(masked(values, mask).argmax())

    def novelty(self, states: Tensor) -> Tensor:
        return prediction_error(self.predictor(states), self.random_network(states))

    def fit_predictor(self, states: list[np.ndarray]) -> Tensor:
        """Each visit is learned from only once, so a state's error falls with its number of visits."""
        loss = self.novelty(to_tensor(np.array(states), self.device)).mean()
        self.predictor_optimizer.zero_grad()
        loss.backward()
        self.predictor_optimizer.step()
        return loss

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        config = self.config
        with torch.no_grad():
            bonus = scaled_bonus(self.novelty(batch.next_state))  # As it is now, and not as it was then.
        return {
            "loss": q_loss(self.network, self.target, batch, batch.reward, config.gamma),
            "bonus_loss": q_loss(self.bonus_network, self.bonus_target, batch, bonus, config.bonus_gamma),
        }

    def learn(self) -> dict[str, Tensor]:
        losses = self.losses(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        (losses["loss"] + losses["bonus_loss"]).backward()
        self.optimizer.step()
        return losses

    def update_target(self) -> None:
        update_target(self.target, self.network)
        update_target(self.bonus_target, self.bonus_network)
