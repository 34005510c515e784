"""GAIL (Ho and Ermon 2016). The policy learns by PPO, where the paper has TRPO."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor
from torch.nn.functional import logsigmoid, mse_loss

from common.data import Data
from common.env import Env
from common.masks import Mask
from common.networks import MLP, choose_device, predict, to_tensor
from common.normalizer import Normalizer
from common.optim import Adam
from common.policies import make_policy
from common.shapes import same_shape

from .config import Config


class Rollout(NamedTuple):
    """What was played, without its rewards. Each array starts with the axes (step, environment)."""

    state: np.ndarray
    action: np.ndarray
    next_state: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    mask: Mask


class Batch(NamedTuple):
    state: Tensor
    action: Tensor
    old_log_prob: Tensor
    advantage: Tensor
    value_target: Tensor
    mask: Tensor | None


def discriminator_loss(expert_logit: Tensor, learner_logit: Tensor) -> Tensor:
    """−mean log D(expert's s, a) − mean log(1 − D(learner's s, a)). D = σ(logit) is P(expert)."""
    return -logsigmoid(expert_logit).mean() - logsigmoid(-learner_logit).mean()


def imitation_reward(logit: np.ndarray) -> np.ndarray:
    """r = −log(1 − D(s, a)) = log(1 + exp(logit)). It is positive, so it also pays for staying alive."""
    return np.logaddexp(0, logit)


def advantages(
    reward: np.ndarray,
    value: np.ndarray,
    next_value: np.ndarray,
    rollout: Rollout,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """Aₜ = δₜ + γλ·Aₜ₊₁ within an episode, where δ = r + γ·V(s′) − V(s), and a terminal state is worth 0."""
    same_shape(reward, value, next_value, rollout.terminated)
    result = reward + gamma * next_value * ~rollout.terminated - value
    goes_on = ~(rollout.terminated | rollout.truncated)
    for t in reversed(range(len(result) - 1)):
        result[t] += gamma * gae_lambda * result[t + 1] * goes_on[t]
    return result


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's −mean min(ρ·A, clip(ρ, 1 − ε, 1 + ε)·A), where ρ = π(a|s) / π_old(a|s)."""
    same_shape(ratio, advantage)
    return -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


class Agent:
    MODEL = ("policy", "critic", "discriminator", "normalizer")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        state_size, space = env.observation_space.shape[0], env.action_space
        action_size = space.n if isinstance(space, Discrete) else space.shape[0]
        self.policy = make_policy(state_size, config.hidden, space, config.initial_std).to(self.device)
        self.critic = MLP(state_size, config.hidden, 1, "tanh", output_gain=1.0).to(self.device)
        self.discriminator = MLP(state_size + action_size, config.hidden, 1, "tanh").to(self.device)
        self.optimizer = Adam([*self.policy.parameters(), *self.critic.parameters()], config.lr, eps=1e-5)
        self.discriminator_optimizer = Adam(self.discriminator.parameters(), config.discriminator_lr)
        self.normalizer = Normalizer((state_size,), clip=10)

    def act(self, state: np.ndarray, mask: Mask = None) -> Any:
        return self.policy.most_likely(self.normalizer(state), mask)

    def action_probabilities(self, state: np.ndarray, mask: Mask = None) -> np.ndarray | None:
        return self.policy.probabilities(self.normalizer(state), mask)

    def explore(self, states: np.ndarray, masks: Mask = None) -> np.ndarray:
        return self.policy.sample(self.normalizer(states), self.rng, masks)

    def pairs(self, state: np.ndarray, action: np.ndarray) -> np.ndarray:
        """The discriminator's input. Actions are clipped to their bounds, as the expert's are."""
        space = self.action_space
        coded = np.eye(space.n)[action] if isinstance(space, Discrete) else action.clip(space.low, space.high)
        return np.concatenate([self.normalizer(state), coded], axis=-1, dtype=np.float32)

    def learn_discriminator(self, data: Data, rollout: Rollout) -> dict[str, Tensor]:
        size = self.config.batch_size
        rows = self.rng.integers(len(data), size=size)
        places = tuple(self.rng.integers(length, size=size) for length in rollout.terminated.shape)
        expert = self.pairs(data.state[rows], data.label[rows])
        learner = self.pairs(rollout.state[places], rollout.action[places])
        expert_logit = self.discriminator(to_tensor(expert, self.device))
        learner_logit = self.discriminator(to_tensor(learner, self.device))
        loss = discriminator_loss(expert_logit, learner_logit)
        self.discriminator_optimizer.zero_grad()
        loss.backward()
        self.discriminator_optimizer.step()
        accuracy = torch.cat([expert_logit > 0, learner_logit <= 0]).float().mean()
        return {"discriminator_loss": loss, "discriminator_accuracy": accuracy}

    def reward(self, rollout: Rollout) -> np.ndarray:
        logit = predict(self.discriminator, self.pairs(rollout.state, rollout.action))[..., 0]
        return imitation_reward(logit)

    def prepare(self, rollout: Rollout, reward: np.ndarray) -> Batch:
        """Works out, once, what stays fixed during the epochs."""
        config = self.config
        state, next_state = self.normalizer(rollout.state), self.normalizer(rollout.next_state)
        value, next_value = predict(self.critic, state)[..., 0], predict(self.critic, next_state)[..., 0]
        advantage = advantages(reward, value, next_value, rollout, config.gamma, config.gae_lambda)
        standardized = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        states, actions, weights, value_targets = (
            to_tensor(column, self.device).flatten(0, 1)
            for column in (state, rollout.action, standardized, value + advantage)
        )
        masks = None if rollout.mask is None else to_tensor(rollout.mask, self.device).flatten(0, 1)
        with torch.no_grad():
            old_log_probs, _ = self.policy(states, actions, masks)
        return Batch(states, actions, old_log_probs, weights, value_targets, masks)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        order = to_tensor(self.rng.permutation(len(batch.state)), self.device)
        for rows in order.split(self.config.batch_size):
            yield Batch._make(None if column is None else column[rows] for column in batch)

    def learn_policy(self, batch: Batch) -> dict[str, Tensor]:
        log_prob, entropy = self.policy(batch.state, batch.action, batch.mask)
        policy_loss = clipped_loss((log_prob - batch.old_log_prob).exp(), batch.advantage, self.config.clip)
        value_loss = mse_loss(self.critic(batch.state)[:, 0], batch.value_target)
        self.optimizer.zero_grad()
        (policy_loss + value_loss - self.config.entropy_weight * entropy.mean()).backward()
        self.optimizer.step()
        return {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy.mean()}
