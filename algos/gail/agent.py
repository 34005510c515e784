"""GAIL (Ho and Ermon 2016). The policy learns by PPO, where the paper has TRPO."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Discrete, flatdim
from torch import Tensor
from torch.nn.functional import logsigmoid, mse_loss

from common.data import Data
from common.env import Env, Rollout
from common.networks import MLP, choose_device, extended, predict, to_tensor
from common.optim import Adam
from common.policies import make_policy
from common.shapes import same_shape

from .config import Config


class Batch(NamedTuple):
    """What the loss needs, one transition a row."""

    state: Tensor
    action: Tensor
    old_log_prob: Tensor
    advantage: Tensor
    value_target: Tensor


def discriminator_loss(expert_logit: Tensor, learner_logit: Tensor) -> Tensor:
    """Takes logits for pairs (s, a). Gives −mean log D(expert's) − mean log(1 − D(learner's)).

    D = σ(logit) is the probability that a pair is the expert's.
    """
    return -logsigmoid(expert_logit).mean() - logsigmoid(-learner_logit).mean()


def imitation_reward(logit: np.ndarray) -> np.ndarray:
    """Takes the discriminator's logits, and gives r = −log(1 − D(s, a)) = log(1 + exp(logit)).

    It is positive, so it also pays for staying alive.
    """
    return np.logaddexp(0, logit)


def td_target(reward: np.ndarray, next_value: np.ndarray, terminated: np.ndarray, gamma: float) -> np.ndarray:
    """Gives y = r + γ·V(s′) for each step, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def gae(td_errors: np.ndarray, done: np.ndarray, gamma: float, gae_lambda: float) -> np.ndarray:
    """Takes δ by (step, environment). Gives Aₜ = δₜ + γλ·Aₜ₊₁, a sum that stops where an episode is done."""
    same_shape(td_errors, done)
    advantages = td_errors.copy()
    for t in reversed(range(len(td_errors) - 1)):
        advantages[t] += gamma * gae_lambda * advantages[t + 1] * ~done[t]
    return advantages


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Takes ρ = π(a|s) / π_old(a|s) and A for each row. Gives −mean min(ρ·A, clip(ρ, 1 − ε, 1 + ε)·A)."""
    same_shape(ratio, advantage)
    return -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


class Agent:
    MODEL = ("policy", "critic", "discriminator")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device, self.action_space = choose_device(config), env.action_space
        states, actions = env.observation_space, env.action_space
        self.policy = make_policy(states, config.hidden, actions, config.initial_std).to(self.device)
        self.critic = MLP(states, config.hidden, 1, "tanh", output_gain=1.0).to(self.device)
        self.discriminator = MLP(extended(states, flatdim(actions)), config.hidden, 1, "tanh").to(self.device)
        self.optimizer = Adam([*self.policy.parameters(), *self.critic.parameters()], config.lr, eps=1e-5)
        self.discriminator_optimizer = Adam(self.discriminator.parameters(), config.discriminator_lr)

    def act(self, state: np.ndarray) -> Any:
        """Gives the state's most likely action."""
        return self.policy.most_likely(state)

    def action_probabilities(self, state: np.ndarray) -> np.ndarray | None:
        """Gives π(·|s), or None for continuous actions."""
        return self.policy.probabilities(state)

    def explore(self, states: np.ndarray) -> np.ndarray:
        """Gives an action drawn from π(·|s) for each of the states."""
        return self.policy.sample(states, self.rng)

    def pairs(self, state: np.ndarray, action: np.ndarray) -> np.ndarray:
        """Gives the discriminator's inputs: each standardised state, and then its action.

        A discrete action is one-hot. A continuous one is clipped to its bounds, as the expert's is.
        """
        space = self.action_space
        coded = np.eye(space.n)[action] if isinstance(space, Discrete) else action.clip(space.low, space.high)
        return np.concatenate([state, coded], axis=-1, dtype=np.float32)

    def learn_discriminator(self, data: Data, rollout: Rollout) -> dict[str, Tensor]:
        """Takes a gradient step on a batch of the expert's steps and one of the rollout's.

        Gives the discriminator's loss and accuracy.
        """
        size = self.config.batch_size
        rows = self.rng.integers(len(data), size=size)
        n_steps, n_envs = rollout.terminated.shape
        places = self.rng.integers(n_steps, size=size), self.rng.integers(n_envs, size=size)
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
        """Gives the discriminator's reward for each step of the rollout, by (step, environment)."""
        logit = predict(self.discriminator, self.pairs(rollout.state, rollout.action))[..., 0]
        return imitation_reward(logit)

    def prepare(self, rollout: Rollout, reward: np.ndarray) -> Batch:
        """Gives the rollout's steps as one batch, with all that stays fixed during the epochs.

        The advantages are those of `reward`, and are standardised over the whole rollout.
        """
        config = self.config
        value, next_value = (
            predict(self.critic, each)[..., 0] for each in (rollout.state, rollout.next_state)
        )
        td_errors = td_target(reward, next_value, rollout.terminated, config.gamma) - value
        advantage = gae(td_errors, rollout.terminated | rollout.truncated, config.gamma, config.gae_lambda)
        standardized = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        states, actions, advantages, value_targets = (
            to_tensor(column, self.device).flatten(0, 1)
            for column in (rollout.state, rollout.action, standardized, value + advantage)
        )
        with torch.no_grad():
            old_log_probs, _ = self.policy(states, actions)
        return Batch(states, actions, old_log_probs, advantages, value_targets)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        """Gives all rows of the batch once, in random order, `batch_size` at a time."""
        order = to_tensor(self.rng.permutation(len(batch.state)), self.device)
        for rows in order.split(self.config.batch_size):
            yield Batch(*(column.index_select(0, rows) for column in batch))

    def learn_policy(self, batch: Batch) -> dict[str, Tensor]:
        """Takes a gradient step of PPO on a minibatch. Gives policy_loss, value_loss and mean entropy."""
        log_prob, entropy = self.policy(batch.state, batch.action)
        policy_loss = clipped_loss((log_prob - batch.old_log_prob).exp(), batch.advantage, self.config.clip)
        value_loss = mse_loss(self.critic(batch.state)[:, 0], batch.value_target)
        self.optimizer.zero_grad()
        (policy_loss + value_loss - self.config.entropy_weight * entropy.mean()).backward()
        self.optimizer.step()
        return {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy.mean()}
