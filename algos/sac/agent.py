"""SAC (Haarnoja et al. 2018), in its second form: twin critics, no value network, a learned temperature."""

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
from common.policies import gaussian_log_prob
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config

LOG_STD_RANGE = (-20, 2)


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def q_values(critics: Ensemble, state: Tensor, action: Tensor) -> Tensor:
    """Gives Qᵢ(s, a) of shape (critics, batch)."""
    return critics(torch.cat([state, action], dim=1))[..., 0]


def squashed_gaussian(outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Takes the actor's outputs, μ and then log σ, and noise ε. Gives a and log π(a|s) for each row.

    a = tanh(u) with u = μ + σ·ε, and log π(a|s) = log N(u; μ, σ) − Σ log(1 − a²). The second term is the
    change of variables for the tanh. log σ is first clamped to LOG_STD_RANGE.
    """
    mean, log_std = outputs.chunk(2, dim=-1)
    same_shape(mean, noise)
    log_std = log_std.clamp(*LOG_STD_RANGE)
    action = (mean + log_std.exp() * noise).tanh()
    return action, gaussian_log_prob(noise, log_std) - (1 + 1e-6 - action.square()).log().sum(-1)


def soft_value(q: Tensor, log_prob: Tensor, temperature: float | Tensor) -> Tensor:
    """Takes Qᵢ(s, a) as (critics, batch), for drawn actions. Gives V(s) = min Qᵢ(s, a) − α·log π(a|s)."""
    same_shape(q[0], log_prob)
    return q.amin(0) - temperature * log_prob


def temperature_loss(log_temperature: Tensor, log_prob: Tensor, target_entropy: float) -> Tensor:
    """Gives log α·(entropy − target), where the entropy is −mean log π(a|s), without a gradient.

    So α falls while the policy is more random than the target, and else rises.
    """
    return log_temperature * (-log_prob.detach().mean() - target_entropy)


class Agent:
    MODEL = ("actor", "critics")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states, self.action_size = env.observation_space, env.action_space.shape[0]
        state_and_action = extended(states, self.action_size)
        self.actor = MLP(states, config.hidden, 2 * self.action_size).to(self.device)
        self.critics = Ensemble(2, state_and_action, config.hidden, 1).to(self.device)
        self.target_critics = target_copy(self.critics)
        first_temperature = config.temperature if config.learn_temperature else 1.0
        self.log_temperature = torch.tensor(math.log(first_temperature), device=self.device).requires_grad_()
        self.actor_optimizer = Adam([*self.actor.parameters(), self.log_temperature], config.lr)
        self.critic_optimizer = Adam(self.critics.parameters(), config.lr)
        self.replay = Replay(config.buffer_size, states, env.action_space, self.device)

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the action without noise, tanh(μ), from −1 to 1."""
        return np.tanh(predict(self.actor, state)[..., : self.action_size])

    def value(self, state: np.ndarray) -> float:
        """Gives V(s), the lowest Qᵢ(s, π(s))."""
        return float(predict(self.critics, np.concatenate([state, self.act(state)])[None]).min())

    def explore(self, states: np.ndarray, warming_up: bool) -> np.ndarray:
        """Gives an action for each state: drawn from π(·|s), or uniformly random while warming up."""
        shape = (len(states), self.action_size)
        if warming_up:
            return self.rng.uniform(-1, 1, shape)
        outputs = predict(self.actor, states)
        mean, log_std = outputs[:, : self.action_size], outputs[:, self.action_size :]
        return np.tanh(self.rng.normal(mean, np.exp(log_std.clip(*LOG_STD_RANGE))))

    def draw_noise(self, batch: Batch) -> Tensor:
        """Gives standard normal noise in the shape of the batch's actions."""
        return to_tensor(self.rng.standard_normal(batch.action.shape, np.float32), self.device)

    def temperature(self) -> float | Tensor:
        """Gives α, without a gradient: the learned one, or else the config's."""
        if self.config.learn_temperature:
            return self.log_temperature.detach().exp()
        return self.config.temperature

    def critic_loss(self, batch: Batch, noise: Tensor) -> Tensor:
        """Gives the critics' mean squared error. The target takes the target critics' soft value of s′.

        `noise` draws the next action.
        """
        config = self.config
        with torch.no_grad():
            next_action, log_prob = squashed_gaussian(self.actor(batch.next_state), noise)
            next_q = q_values(self.target_critics, batch.next_state, next_action)
            next_value = soft_value(next_q, log_prob, self.temperature())
            target = td_target(batch.reward, next_value, batch.terminated, config.gamma)
        q = q_values(self.critics, batch.state, batch.action)
        return (q - target).square().mean()

    def actor_loss(self, batch: Batch, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Gives −mean V(s) and each log π(a|s). The gradient flows through the action into the actor.

        `noise` draws that action.
        """
        action, log_prob = squashed_gaussian(self.actor(batch.state), noise)
        q = q_values(self.critics, batch.state, action)
        return -soft_value(q, log_prob, self.temperature()).mean(), log_prob

    def learn(self) -> dict[str, Tensor | float]:
        """Updates the critics on one batch, then the actor, α and the targets. Gives numbers to log."""
        config = self.config
        batch = self.replay.sample(config.batch_size, self.rng)
        critic_loss = self.critic_loss(batch, self.draw_noise(batch))
        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()

        actor_loss, log_prob = self.actor_loss(batch, self.draw_noise(batch))
        loss = actor_loss
        if config.learn_temperature:  # The two losses share no weights, so one step serves both.
            target_entropy = config.target_entropy * self.action_size
            loss = loss + temperature_loss(self.log_temperature, log_prob, target_entropy)
        self.actor_optimizer.zero_grad()
        loss.backward(inputs=self.actor_optimizer.parameters)  # No gradients for the critics.
        self.actor_optimizer.step()

        update_target(self.target_critics, self.critics, config.tau)
        losses = {"critic_loss": critic_loss, "actor_loss": actor_loss}
        return {**losses, "temperature": self.temperature(), "entropy": -log_prob.detach().mean()}
