"""Rainbow's network: noisy layers (Fortunato et al. 2018) and a dueling head (Wang et al. 2016)."""

from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.networks import Trunk

from .config import Config


class NoisyLinear(nn.Linear):
    """y = (μ + σ ⊙ ε_out·ε_inᵀ)·x + μ_b + σ_b ⊙ ε_out. Evaluation mode leaves out the noise."""

    noise: Tensor  # ε_in, then ε_out.

    def __init__(self, inputs: int, outputs: int, initial_noise: float) -> None:
        super().__init__(inputs, outputs)
        self.weight_sigma = nn.Parameter(torch.full((outputs, inputs), initial_noise / inputs**0.5))
        self.bias_sigma = nn.Parameter(torch.full((outputs,), initial_noise / inputs**0.5))
        self.register_buffer("noise", torch.zeros(inputs + outputs))

    def draw_noise(self, rng: np.random.Generator) -> None:
        """Fills `noise` anew. Each number is sign(x)·√|x| of a standard normal x."""
        normal = rng.standard_normal(len(self.noise), np.float32)
        self.noise.copy_(torch.from_numpy(np.sign(normal) * np.sqrt(np.abs(normal))))

    def forward(self, x: Tensor) -> Tensor:
        """Takes x of shape (…, inputs). Gives y, with the noise in training mode and else without."""
        mean = super().forward(x)
        if not self.training:
            return mean
        noise_in, noise_out = self.noise.split([self.in_features, self.out_features])
        return mean + noise_out * nn.functional.linear(x * noise_in, self.weight_sigma, self.bias_sigma)


def dueling_q(value: Tensor, advantages: Tensor) -> Tensor:
    """Takes V (…, 1, atom) and A (…, action, atom). Gives V + A − mean A, the mean over the actions."""
    return value + advantages - advantages.mean(-2, keepdim=True)


def stream(config: Config, inputs: int, outputs: int) -> nn.Sequential:
    """Gives the last hidden layer and the output layer. With `noisy`, both are noisy."""
    layer: Any = partial(NoisyLinear, initial_noise=config.initial_noise) if config.noisy else nn.Linear
    return nn.Sequential(layer(inputs, config.hidden[-1]), nn.ReLU(), layer(config.hidden[-1], outputs))


class Network(nn.Module):
    def __init__(self, config: Config, states: Box, n_actions: int) -> None:
        super().__init__()
        self.n_atoms = config.n_atoms if config.distributional else 1
        trunk = Trunk(states, config.hidden[:-1])
        self.features, self.shared = trunk.features, trunk.layers
        self.actions = stream(config, trunk.size, n_actions * self.n_atoms)
        self.value = stream(config, trunk.size, self.n_atoms) if config.dueling else None
        self.noisy_layers = [each for each in self.modules() if isinstance(each, NoisyLinear)]

    def draw_noise(self, rng: np.random.Generator) -> None:
        """Draws new noise in each noisy layer."""
        for layer in self.noisy_layers:
            layer.draw_noise(rng)

    def output_layers(self) -> list[nn.Module]:
        """Gives the layers that make the logits. The support rewrites them when its atoms move."""
        return [each[-1] for each in (self.actions, self.value) if each is not None]

    def forward(self, state: Tensor) -> Tensor:
        """Gives (…, action, atom): each atom's log-probability, or else one atom that holds Q itself."""
        features = self.shared(self.features(state))
        outputs = self.actions(features).unflatten(-1, (-1, self.n_atoms))
        if self.value is not None:
            outputs = dueling_q(self.value(features).unsqueeze(-2), outputs)
        return outputs.log_softmax(-1) if self.n_atoms > 1 else outputs
