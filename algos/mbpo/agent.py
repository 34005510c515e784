"""MBPO (Janner et al. 2019): SAC, trained on short model rollouts that branch from real states."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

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
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.world_model import Prediction, WorldModel

from .config import Config

UNIT_SAMPLES = 2000  # Transitions from which the model takes the scale of its inputs and outputs.


def outcome(batch: Batch) -> Tensor:
    """Gives what the model predicts for each row: s′ − s, then r. The change is easier to learn than s′."""
    return torch.cat([batch.next_state - batch.state, batch.reward[..., None]], dim=-1)


def model_loss(prediction: Prediction, target: Tensor, terminated: Tensor) -> Tensor:
    """Takes the model's prediction, the real outcomes y and the terminations. Gives the loss.

    That is the negative log-likelihood, mean(½·((y − μ)/σ)² + log σ), plus the termination's cross-entropy.
    """
    same_shape(prediction.mean, target)
    error = (target - prediction.mean) / prediction.log_std.exp()
    ending = binary_cross_entropy_with_logits(prediction.end_logit, terminated.float())
    return (error.square() / 2 + prediction.log_std).mean() + ending


def model_step(
    state: Tensor, prediction: Prediction, member: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Gives r, s′ and the chance of termination for each row, from the member that `member` names.

    The outcome is μ + σ·noise. The prediction has the axes (member, row, …).
    """
    mean, log_std, end_logit = (each[member, torch.arange(len(state))] for each in prediction)
    same_shape(mean, noise)
    sample = mean + log_std.exp() * noise
    return sample[:, -1], state + sample[:, :-1], end_logit.sigmoid()


def soft_target(batch: Batch, next_value: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal.

    Neither a time limit nor the end of a rollout is terminal.
    """
    same_shape(batch.reward, next_value)
    return batch.reward + gamma * next_value * ~batch.terminated


class Agent:
    MODEL = ("actor", "critics", "model")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states, self.action_size = env.observation_space, env.action_space.shape[0]
        state_and_action = extended(states, self.action_size)
        self.model = WorldModel(config.members, states.shape[0], self.action_size, config.model_hidden)
        self.model.to(self.device)
        self.model_optimizer = Adam(self.model.parameters(), config.model_lr)
        self.replay = Replay(config.buffer_size, states, env.action_space, self.device)
        # It has room for one round of rollouts, so those of an older model and policy soon leave it.
        capacity = config.rollouts * config.rollout_length
        self.imagined = Replay(capacity, states, env.action_space, self.device)

        self.actor = MLP(states, config.hidden, 2 * self.action_size).to(self.device)
        self.log_temperature = torch.tensor(math.log(config.temperature), device=self.device).requires_grad_()
        self.actor_optimizer = Adam([*self.actor.parameters(), self.log_temperature], config.lr)
        self.critics = Ensemble(2, state_and_action, config.hidden, 1).to(self.device)
        self.critic_optimizer = Adam(self.critics.parameters(), config.lr)
        self.target_critics = target_copy(self.critics)

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the action without noise, tanh(μ), from −1 to 1."""
        return np.tanh(predict(self.actor, state)[..., : self.action_size])

    def value(self, state: np.ndarray) -> float:
        """Gives V(s), the lowest Qᵢ(s, π(s))."""
        return float(predict(self.critics, np.concatenate([state, self.act(state)])[None]).min())

    def explore(self, state: np.ndarray, warming_up: bool) -> np.ndarray:
        """Gives an action drawn from π(·|s), or a uniformly random one while warming up."""
        if warming_up:
            return self.rng.uniform(-1, 1, self.action_size)
        return squashed_sample(torch.from_numpy(predict(self.actor, state)), self.rng)[0].numpy()

    def fit_model(self) -> Tensor:
        """Sets the model's units, makes `fit_steps` updates on real steps, and gives the last loss.

        Each member has its own first weights and batches, so they disagree where data are few.
        """
        config = self.config
        sample = self.replay.sample(UNIT_SAMPLES, self.rng)
        self.model.set_units(sample.state, sample.action, outcome(sample))
        for _ in range(config.fit_steps):
            rows = self.replay.sample(config.members * config.batch_size, self.rng)
            batch = rows.in_groups(config.members)
            loss = model_loss(self.model(batch.state, batch.action), outcome(batch), batch.terminated)
            self.model_optimizer.zero_grad()
            loss.backward()
            self.model_optimizer.step()
        return loss

    @torch.no_grad()
    def imagine(self) -> None:
        """Plays the policy in the model, from replayed real states, and stores the steps in `imagined`.

        A real start and an early stop keep the model's errors small. Each step takes a random member.
        """
        config, rng = self.config, self.rng
        state = self.replay.sample(config.rollouts, rng).state
        for _ in range(config.rollout_length):
            action, _ = squashed_sample(self.actor(state), rng)
            member = to_tensor(rng.integers(config.members, size=len(state)), self.device)
            noise = to_tensor(rng.standard_normal((len(state), state.shape[1] + 1)), self.device)
            reward, next_state, chance = model_step(state, self.model(state, action), member, noise)
            terminated = to_tensor(rng.random(len(state)), self.device) < chance
            columns = state, action, reward, next_state, terminated
            self.imagined.add_each(*(column.cpu().numpy() for column in columns))
            state = next_state[~terminated]

    def mixed_batch(self) -> Batch:
        """Gives a batch of which `real_share` is real steps, and the rest imagined ones."""
        real = self.replay.sample(round(self.config.real_share * self.config.batch_size), self.rng)
        imagined = self.imagined.sample(self.config.batch_size - len(real.state), self.rng)
        return real.joined(imagined)

    def soft_value(self, critics: Ensemble, state: Tensor) -> tuple[Tensor, Tensor]:
        """Gives V(s) = min Qᵢ(s, a) − α·log π(a|s) and log π(a|s), for actions drawn from the policy."""
        action, log_prob = squashed_sample(self.actor(state), self.rng)
        q = critics(torch.cat([state, action], dim=1))[..., 0].amin(0)
        return q - self.log_temperature.detach().exp() * log_prob, log_prob

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        """Makes one update of SAC on the batch. Gives critic_loss, actor_loss and the entropy."""
        config = self.config
        with torch.no_grad():
            next_value, _ = self.soft_value(self.target_critics, batch.next_state)
            target = soft_target(batch, next_value, config.gamma)
        q = self.critics(torch.cat([batch.state, batch.action], dim=1))[..., 0]
        critic_loss = (q - target).square().mean()
        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()
        update_target(self.target_critics, self.critics, config.tau)

        value, log_prob = self.soft_value(self.critics, batch.state)
        actor_loss, entropy = -value.mean(), -log_prob.detach().mean()
        temperature_loss = self.log_temperature * (entropy - config.target_entropy * self.action_size)
        self.actor_optimizer.zero_grad()
        (actor_loss + temperature_loss).backward(inputs=self.actor_optimizer.parameters)
        self.actor_optimizer.step()
        return {"critic_loss": critic_loss, "actor_loss": actor_loss, "entropy": entropy}
