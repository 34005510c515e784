"""The whole policy as one module: the environment's observations go in, and its actions come out."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.errors import UsageError
from common.runner import Run

from .observations import Observations, constant

_HUGE = 1e30  # A bound beyond this stands for none.


class Graph(nn.Module):
    def __init__(self, observations: Observations, chooser: nn.Module, run: Run) -> None:
        super().__init__()
        self.observations, self.chooser = observations, chooser
        self.names = list(observations.example())
        self.space: Any = run._env.raw.action_space
        decode, own = run._env.tracker.decode, run._env.action_space
        if isinstance(self.space, Box):
            low, high = (
                np.clip(side.ravel().astype(float), -_HUGE, _HUGE)
                for side in (self.space.low, self.space.high)
            )
            bounded = (low > -_HUGE) & (high < _HUGE)
            centre = np.where(bounded, (low + high) / 2, np.clip(0.0, low, high))
            self.scaling = nn.Buffer(constant([centre, np.where(bounded, (high - low) / 2, 1), low, high]))
            self.dtype = torch.from_numpy(np.zeros(1, self.space.dtype)).dtype
        else:
            self.actions = nn.Buffer(torch.from_numpy(np.array([decode(number) for number in range(own.n)])))

    def forward(self, arrays: tuple[Tensor, ...]) -> Tensor:
        inputs = dict(zip(self.names, arrays, strict=True))
        name = self.observations.mask_name
        mask = None if name is None else inputs[name].float() != 0
        chosen = self.chooser(self.observations.states(inputs), mask)
        if not isinstance(self.space, Box):
            return self.actions[(chosen if mask is None else chosen.masked_fill(~mask, -torch.inf)).argmax(1)]
        action = (self.scaling[0] + self.scaling[1] * chosen).clamp(self.scaling[2], self.scaling[3])
        action = action if self.dtype.is_floating_point else action.round()
        return action.to(self.dtype).reshape(-1, *self.space.shape)

    @torch.no_grad()
    def act(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self(tuple(map(torch.from_numpy, inputs.values()))).numpy()

    def runs_on(self, inputs: dict[str, np.ndarray]) -> bool:
        """A critic or a model of the world takes other inputs, or gives something else."""
        try:
            self.act(inputs)
        except UsageError:
            raise
        except Exception:
            return False
        return True
