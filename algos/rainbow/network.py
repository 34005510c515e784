"""Rainbow's network: noisy layers (Fortunato et al. 2018) and a dueling head (Wang et al. 2016)."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.vision import Features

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
        """Each is sign(x)·√|x| of a standard normal x."""
        normal = rng.standard_normal(len(self.noise), np.float32)
        self.noise.copy_(torch.from_numpy(np.sign(normal) * np.sqrt(np.abs(normal))))

    def forward(self, x: Tensor) -> Tensor:
        mean = super().forward(x)
        if not self.training:
            return mean
        noise_in, noise_out = self.noise.split([self.in_features, self.out_features])
        return mean + noise_out * nn.functional.linear(x * noise_in, self.weight_sigma, self.bias_sigma)


def dueling_q(value: Tensor, advantages: Tensor) -> Tensor:
    """V + A − mean A, for each atom. The axes are (batch, action, atom)."""
    return value + advantages - advantages.mean(-2, keepdim=True)


class Network(nn.Module):
    """Gives (batch, action, atom): each atom's log-probability, or else one atom that holds Q itself."""

    def __init__(self, config: Config, states: Box, n_actions: int) -> None:
        super().__init__()
        self.n_atoms = config.n_atoms if config.distributional else 1
        self.features = Features(states)
        sizes = (self.features.size, *config.hidden)
        self.shared = nn.Sequential(
            *(nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairwise(sizes[:-1]))
        )
        layer: Any = partial(NoisyLinear, initial_noise=config.initial_noise) if config.noisy else nn.Linear

        def stream(outputs: int) -> nn.Sequential:
            return nn.Sequential(layer(*sizes[-2:]), nn.ReLU(), layer(sizes[-1], outputs * self.n_atoms))

        self.actions, self.value = stream(n_actions), stream(1) if config.dueling else None
        self.noisy_layers = [each for each in self.modules() if isinstance(each, NoisyLinear)]

    def draw_noise(self, rng: np.random.Generator) -> None:
        for layer in self.noisy_layers:
            layer.draw_noise(rng)

    def output_layers(self) -> list[nn.Module]:
        return [stream[-1] for stream in (self.actions, self.value) if stream is not None]

    def forward(self, state: Tensor) -> Tensor:
        features = self.shared(self.features(state))
        outputs = self.actions(features).unflatten(-1, (-1, self.n_atoms))
        if self.value is not None:
            outputs = dueling_q(self.value(features).unsqueeze(-2), outputs)
        return outputs.log_softmax(-1) if self.n_atoms > 1 else outputs
