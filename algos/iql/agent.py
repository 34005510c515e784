"""IQL (Kostrikov et al. 2022): Q-learning that never asks for the value of an action outside the data."""

import numpy as np
import torch
from torch import Tensor

from common.env import Env
from common.networks import MLP, Ensemble, choose_device, extended, predict, target_copy, update_target
from common.optim import Adam
from common.policies import make_policy
from common.replay import Batch
from common.shapes import same_shape

from .config import Config


def expectile_loss(advantage: Tensor, expectile: float) -> Tensor:
    """Takes u = Q(s, a) − V(s) for each row, and gives mean |τ − 1(u < 0)|·u².

    With τ = ½, V learns the mean of Q. As τ → 1, it learns the maximum.
    """
    return (torch.where(advantage < 0, 1 - expectile, expectile) * advantage.square()).mean()


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def weighted_cloning_loss(log_prob: Tensor, advantage: Tensor, beta: float, max_weight: float) -> Tensor:
    """Takes log π(a|s) and A for each row. Gives −mean min(exp(β·A), max_weight)·log π(a|s).

    That is cloning which prefers the data's better actions.
    """
    same_shape(log_prob, advantage)
    return -((beta * advantage).exp().clamp(max=max_weight) * log_prob).mean()


class Agent:
    MODEL = ("policy", "critics", "value_network")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states, action_size = env.observation_space, env.action_space.shape[0]
        state_and_action = extended(states, action_size)
        self.policy = make_policy(states, config.hidden, env.action_space).to(self.device)
        self.critics = Ensemble(2, state_and_action, config.hidden, 1).to(self.device)
        self.target_critics = target_copy(self.critics)
        self.value_network = MLP(states, config.hidden, 1).to(self.device)
        weights = [*self.policy.parameters(), *self.critics.parameters(), *self.value_network.parameters()]
        self.optimizer = Adam(weights, config.lr)

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the state's most likely action."""
        return self.policy.most_likely(state)

    def value(self, state: np.ndarray) -> float:
        """Gives V(s), without the factor `reward_scale`."""
        return float(predict(self.value_network, state)[0]) / self.config.reward_scale

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Gives a batch's value_loss, critic_loss and policy_loss.

        The advantage is the lowest target critic's Q(s, a) minus V(s). The critics' target is the scaled
        reward plus γ·V(s′).
        """
        config = self.config
        pair = torch.cat([batch.state, batch.action], dim=1)  # The only actions that a critic ever sees.
        with torch.no_grad():
            data_q = self.target_critics(pair)[..., 0].amin(0)
            next_value = self.value_network(batch.next_state)[:, 0]
            target = td_target(config.reward_scale * batch.reward, next_value, batch.terminated, config.gamma)
        advantage = data_q - self.value_network(batch.state)[:, 0]
        log_prob, _ = self.policy(batch.state, batch.action)
        value_loss = expectile_loss(advantage, config.expectile)
        critic_loss = (self.critics(pair)[..., 0] - target).square().mean()
        policy_loss = weighted_cloning_loss(log_prob, advantage.detach(), config.beta, config.max_weight)
        return {"value_loss": value_loss, "critic_loss": critic_loss, "policy_loss": policy_loss}

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        """Takes a gradient step on the sum of the losses, moves the target critics, and gives the losses."""
        losses = self.losses(batch)
        self.optimizer.zero_grad()
        # They share no weights, so one step serves all.
        (losses["value_loss"] + losses["critic_loss"] + losses["policy_loss"]).backward()
        self.optimizer.step()
        update_target(self.target_critics, self.critics, self.config.tau)
        return losses
