"""A2C: the synchronous form of the advantage actor-critic of Mnih et al. (2016)."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from common.diagnostics import explained_variance
from common.env import Env, stack
from common.masks import Mask
from common.networks import choose_device, to_tensor
from common.normalizer import Normalizer
from common.optim import Adam
from common.policies import sample_categorical
from common.recurrent import ActorCritic, Memory, model_forward, predict_step
from common.shapes import same_shape

from .config import Config

State = dict[str, np.ndarray]  # For navigation, "view" and "target".


class Rollout(NamedTuple):
    """What was played. Each array starts with the axes (step, environment)."""

    state: State
    previous_prob: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_value: np.ndarray  # Only where a return is cut short.
    terminated: np.ndarray
    truncated: np.ndarray
    mask: Mask = None


def n_step_returns(
    reward: np.ndarray, next_value: np.ndarray, terminated: np.ndarray, truncated: np.ndarray, gamma: float
) -> np.ndarray:
    """Gₜ = rₜ + γ·Gₜ₊₁. Gₜ₊₁ is 0 if terminated, and V(s′) if truncated or at the rollout's end."""
    same_shape(reward, next_value, terminated, truncated)
    returns, following = np.zeros_like(reward), next_value[-1]
    for t in reversed(range(len(reward))):
        following = np.where(truncated[t], next_value[t], following)
        returns[t] = following = reward[t] + gamma * following * ~terminated[t]
    return returns


def policy_loss(log_prob: Tensor, advantage: Tensor) -> Tensor:
    """−mean A·log π(a|s). The advantage is a weight: no gradient flows through it."""
    same_shape(log_prob, advantage)
    return -(advantage.detach() * log_prob).mean()


class Agent:
    MODEL = ("model", "return_normalizer")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        n_actions = int(env.action_space.n)
        self.model = ActorCritic(env.observation_space, config.hidden, n_actions, config.lstm).to(self.device)
        self.optimizer = Adam(self.model.parameters(), config.lr, 1e-5, config.max_grad_norm)
        self.return_normalizer = Normalizer()  # The critic learns standardised returns, whatever their scale.
        self.memories = self.model.no_memory(config.n_envs)  # Of the environments that train.
        self.reset()

    def reset(self) -> None:
        self.memory = self.model.no_memory(1)  # Of the episode that `act` plays.

    def act(self, state: State, mask: Mask = None) -> int:
        _, self.memory = predict_step(self.model, stack([state]), self.memory, mask=stack([mask]))
        return int(self.memory.prob.argmax())

    def value(self, state: State) -> float:
        return float(self.values(stack([state]), self.memory)[0])

    def action_probabilities(self, state: State, mask: Mask = None) -> np.ndarray:
        return predict_step(self.model, stack([state]), self.memory, mask=stack([mask]))[1].prob[0]

    def values(self, states: State, memories: Memory) -> np.ndarray:
        """V(s) in the rewards' own units. It leaves the memories as they are."""
        return self.return_normalizer.undo(predict_step(self.model, states, memories)[0])

    def explore(self, states: State, masks: Mask = None) -> np.ndarray:
        _, self.memories = predict_step(self.model, states, self.memories, mask=masks)
        return sample_categorical(self.memories.prob, self.rng)

    def forget(self, done: np.ndarray) -> None:
        """Clears the memory of each environment whose episode is over."""
        self.memories = Memory(*(part * ~done[:, None] for part in self.memories))

    def losses(self, rollout: Rollout, first_hidden: np.ndarray, returns: np.ndarray) -> dict[str, Tensor]:
        """Runs the rollout through the model once more, this time with gradients."""
        done = rollout.terminated | rollout.truncated
        starts = np.concatenate([np.zeros_like(done[:1]), done[:-1]])
        inputs = rollout.state, first_hidden, rollout.previous_prob
        output = model_forward(self.model, *inputs, batch_opt=True, starts=starts, mask=rollout.mask)
        log_prob = output.log_prob.gather(2, to_tensor(rollout.action[..., None], self.device))[..., 0]
        advantage = to_tensor(self.return_normalizer(returns), self.device) - output.value
        return {
            "policy_loss": policy_loss(log_prob, advantage),
            "value_loss": advantage.square().mean(),
            "entropy": output.entropy.mean(),
        }

    def learn(self, rollout: Rollout, first_hidden: np.ndarray) -> dict[str, Tensor | float]:
        config = self.config
        returns = n_step_returns(
            rollout.reward, rollout.next_value, rollout.terminated, rollout.truncated, config.gamma
        )
        self.return_normalizer.update(returns.ravel())
        losses = self.losses(rollout, first_hidden, returns)
        loss = losses["policy_loss"] + config.value_weight * losses["value_loss"]
        self.optimizer.zero_grad()
        (loss - config.entropy_weight * losses["entropy"]).backward()
        self.optimizer.step()
        fit = explained_variance(losses["value_loss"].item(), self.return_normalizer(returns))
        return {**losses, "explained_variance": fit}
