"""CQL (Kumar et al. 2020): SAC, whose critics are pushed down on the actions that the data lack."""

import math

import numpy as np
import torch
from torch import Tensor

from common.env import Env
from common.networks import (
    MLP,
    Ensemble,
    choose_device,
    extended,
    predict,
    target_copy,
    to_tensor,
    update_target,
)
from common.optim import Adam
from common.policies import squashed_sample
from common.replay import Batch
from common.shapes import same_shape

from .config import Config


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def q_values(critics: Ensemble, state: Tensor, action: Tensor) -> Tensor:
    """Gives Qᵢ(s, a) of shape (critics, batch)."""
    return critics(torch.cat([state, action], dim=1))[..., 0]


def soft_maximum(q: Tensor, log_density: Tensor) -> Tensor:
    """Gives log mean exp(Q(s, aⱼ) − log p(aⱼ)) ≈ log ∫ exp Q(s, a) da, as (critic, state).

    The actions aⱼ were drawn with the density p. `q` has the axes (critic, drawn action, state), and
    `log_density` the last two of them.
    """
    same_shape(q[0], log_density)
    return (q - log_density).logsumexp(1) - math.log(len(log_density))


def conservative_penalty(soft_max: Tensor, data_q: Tensor) -> Tensor:
    """Takes the soft maximum of Q(s, ·), and Q(s, a) of the data's action. Gives their mean difference.

    It lowers the highest values, and raises those of the data.
    """
    same_shape(soft_max, data_q)
    return (soft_max - data_q).mean()


class Agent:
    MODEL = ("actor", "critics")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states, self.action_size = env.observation_space, env.action_space.shape[0]
        state_and_action = extended(states, self.action_size)
        self.actor = MLP(states, config.hidden, 2 * self.action_size).to(self.device)
        self.actor_optimizer = Adam(self.actor.parameters(), config.lr)
        self.critics = Ensemble(2, state_and_action, config.hidden, 1).to(self.device)
        self.critic_optimizer = Adam(self.critics.parameters(), config.lr)
        self.target_critics = target_copy(self.critics)

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the action without noise, tanh(μ), from −1 to 1."""
        return np.tanh(predict(self.actor, state)[..., : self.action_size])

    def value(self, state: np.ndarray) -> float:
        """Gives V(s), the lowest Qᵢ(s, π(s))."""
        return float(predict(self.critics, np.concatenate([state, self.act(state)])[None]).min())

    @torch.no_grad()
    def candidates(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """Gives actions to push down, as (drawn action, state, coordinate), and their log-densities.

        The first half of them are uniform, and the second half are drawn from the policy.
        """
        shape = (self.config.sampled_actions, len(state), self.action_size)
        uniform = to_tensor(self.rng.uniform(-1, 1, shape), self.device)
        own, log_prob = squashed_sample(self.actor(state).expand(len(uniform), -1, -1), self.rng)
        log_uniform = torch.full_like(log_prob, -self.action_size * math.log(2))
        return torch.cat([uniform, own]), torch.cat([log_uniform, log_prob])

    def penalty(self, state: Tensor, data_q: Tensor) -> Tensor:
        """Takes states, and Qᵢ(s, a) of the data's actions. Gives the conservative penalty."""
        actions, log_density = self.candidates(state)
        q = q_values(self.critics, state.repeat(len(actions), 1), actions.flatten(0, 1))
        return conservative_penalty(soft_maximum(q.unflatten(1, log_density.shape), log_density), data_q)

    def learn_critics(self, batch: Batch) -> dict[str, Tensor]:
        """Takes a gradient step on half the mean squared TD error plus the weighted penalty.

        Then it moves the target critics. Gives critic_loss, td_loss, and the mean value as data_q.
        """
        config = self.config
        with torch.no_grad():  # The target has no entropy bonus, so Q estimates the rewards alone.
            next_action, _ = squashed_sample(self.actor(batch.next_state), self.rng)
            next_value = q_values(self.target_critics, batch.next_state, next_action).amin(0)
            target = td_target(batch.reward, next_value, batch.terminated, config.gamma)
        q = q_values(self.critics, batch.state, batch.action)
        loss = td_loss = (q - target).square().mean() / 2
        if config.conservative_weight:
            loss = td_loss + config.conservative_weight * self.penalty(batch.state, q)
        self.critic_optimizer.zero_grad()
        loss.backward()
        self.critic_optimizer.step()
        update_target(self.target_critics, self.critics, config.tau)
        return {"critic_loss": loss, "td_loss": td_loss, "data_q": q.mean()}

    def learn_actor(self, batch: Batch) -> dict[str, Tensor]:
        """Takes a gradient step that raises min Qᵢ(s, a) − α·log π(a|s), as in SAC.

        The gradient flows through a. Gives actor_loss, the mean value as policy_q, and the entropy.
        """
        action, log_prob = squashed_sample(self.actor(batch.state), self.rng)
        q = q_values(self.critics, batch.state, action).amin(0)
        loss = (self.config.temperature * log_prob - q).mean()
        self.actor_optimizer.zero_grad()
        loss.backward(inputs=self.actor_optimizer.parameters)  # No gradients for the critics.
        self.actor_optimizer.step()
        return {"actor_loss": loss, "policy_q": q.mean(), "entropy": -log_prob.mean()}
