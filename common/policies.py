"""Stochastic policies: the arithmetic of their distributions, without `torch.distributions`' overhead."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal

from .masks import Mask, masked, split_mask
from .networks import MLP, predict, to_tensor

_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


def gaussian_log_prob(noise: Tensor, log_std: Tensor) -> Tensor:
    """The log-density of mean + std·noise, summed over the last axis."""
    return -(0.5 * noise.square() + log_std + _LOG_SQRT_2PI).sum(-1)


def sample_categorical(probs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One action for each row of probabilities. One whose probability is 0 is never drawn."""
    sums = probs.cumsum(-1)
    # Rounding can leave the total below the draw. The last action that adds to the total then takes the rest.
    return np.minimum((sums <= rng.random((*probs.shape[:-1], 1))).sum(-1), sums.argmax(-1))


class _Categorical(nn.Module):
    """π(a|s) = softmax(network(s))[a], over the legal actions."""

    def __init__(self, inputs: int | spaces.Box, hidden: Sequence[int], n_actions: int) -> None:
        super().__init__()
        self.network = MLP(inputs, hidden, n_actions, "tanh", output_gain=0.01)

    def forward(self, states: Tensor, actions: Tensor, mask: Tensor | Mask = None) -> tuple[Tensor, Tensor]:
        log_probs = self._legal(self.network(states), states, mask).log_softmax(-1)
        return log_probs.gather(-1, actions[:, None])[:, 0], -(log_probs.exp() * log_probs).sum(-1)

    def distribution(self, states: Tensor, mask: Tensor | Mask = None) -> Distribution:
        return Categorical(logits=self._legal(self.network(states), states, mask), validate_args=False)

    def sample(self, states: np.ndarray, rng: np.random.Generator, mask: Mask = None) -> Any:
        logits = self._legal(predict(self.network, states), states, mask)
        # The Gumbel-max way to draw from a softmax.
        return (logits + rng.gumbel(size=logits.shape)).argmax(-1)

    def most_likely(self, states: np.ndarray, mask: Mask = None) -> Any:
        return self._legal(predict(self.network, states), states, mask).argmax(-1)

    def probabilities(self, states: np.ndarray, mask: Mask = None) -> np.ndarray | None:
        return torch.from_numpy(self._legal(predict(self.network, states), states, mask)).softmax(-1).numpy()

    def _legal(self, logits: Any, states: Any, mask: Any) -> Any:
        space = self.network.masked_states
        return masked(logits, mask if mask is not None or space is None else split_mask(space, states)[1])


class _Gaussian(nn.Module):
    """π(·|s) = Normal(network(s), σ), with a learned σ for each coordinate, the same in every state."""

    def __init__(
        self, inputs: int | spaces.Box, hidden: Sequence[int], space: spaces.Box, initial_std: float
    ) -> None:
        super().__init__()
        self.network = MLP(inputs, hidden, space.shape[0], "tanh", output_gain=0.01)
        self.log_std = nn.Parameter(torch.full(space.shape, math.log(initial_std)))
        self._bound = space.high

    def forward(self, states: Tensor, actions: Tensor, mask: Tensor | Mask = None) -> tuple[Tensor, Tensor]:
        noise = (actions - self.network(states)) / self.log_std.exp()
        entropy = (self.log_std + 0.5 + _LOG_SQRT_2PI).sum()
        return gaussian_log_prob(noise, self.log_std), entropy.expand(len(states))

    def distribution(self, states: Tensor, mask: Tensor | Mask = None) -> Distribution:
        return Independent(Normal(self.network(states), self.log_std.exp(), validate_args=False), 1)

    def sample(self, states: np.ndarray, rng: np.random.Generator, mask: Mask = None) -> Any:
        """Not clipped: the environment clips what it plays, and the gradient needs the draw itself."""
        mean = predict(self.network, states)
        std = np.exp(self.log_std.detach().cpu().numpy())
        return mean + std * rng.standard_normal(mean.shape, np.float32)

    def most_likely(self, states: np.ndarray, mask: Mask = None) -> Any:
        return predict(self.network, states).clip(-self._bound, self._bound)

    def probabilities(self, states: np.ndarray, mask: Mask = None) -> np.ndarray | None:
        return None


def make_policy(
    inputs: int | spaces.Box,
    hidden: Sequence[int],
    action_space: spaces.Discrete | spaces.Box,
    initial_std: float = 1.0,
) -> _Categorical | _Gaussian:
    """A categorical policy for discrete actions, a Gaussian one for continuous ones.

    `policy(states, actions)` gives log π(a|s) and the entropy, each of shape (B,), with gradients.
    `policy.sample(states, rng)` and `policy.most_likely(states)` choose actions, from numpy to numpy.
    `policy.probabilities(states)` gives π(·|s), or None for continuous actions.
    `policy.distribution(states)` gives π(·|s) as one of `torch.distributions`, with gradients.
    An illegal action has the probability 0. Where the states do not carry their masks, add those as `mask`.
    """
    if isinstance(action_space, spaces.Discrete):
        return _Categorical(inputs, hidden, int(action_space.n))
    return _Gaussian(inputs, hidden, action_space, initial_std)


def squashed_sample(outputs: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """SAC's policy, for its relatives: a = tanh(μ + σ·ε) and log π(a|s), from the outputs μ, then log σ."""
    mean, log_std = outputs.chunk(2, dim=-1)
    log_std = log_std.clamp(-20, 2)
    noise = to_tensor(rng.standard_normal(mean.shape, np.float32), mean.device)
    action = torch.addcmul(mean, log_std.exp(), noise).tanh()
    return action, gaussian_log_prob(noise, log_std) - torch.log(1 + 1e-6 - action**2).sum(-1)
