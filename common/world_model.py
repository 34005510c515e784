"""A network that predicts what follows a state and an action. The algorithms own its loss and its use."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .networks import Ensemble

# In units of each outcome's own standard deviation. With a lower floor, the gradients of the outcomes that
# are easy to predict drown out those of the others.
_LOG_STD_RANGE = (-3.5, 1.0)


class Prediction(NamedTuple):
    """Each starts with the axes (member, row). An outcome is the change of state, and then the reward."""

    mean: Tensor
    log_std: Tensor
    end_logit: Tensor  # Of the probability that the episode terminates.


class WorldModel(nn.Module):
    """An ensemble of Gaussian MLPs. It works in the environment's own units, and standardises inside."""

    def __init__(self, members: int, state_size: int, action_size: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self._outcomes = state_size + 1
        self.body = Ensemble(members, state_size + action_size, hidden, 2 * self._outcomes + 1)
        self.input_shift: Tensor = nn.Buffer(torch.zeros(state_size + action_size))
        self.input_scale: Tensor = nn.Buffer(torch.ones(state_size + action_size))
        self.outcome_shift: Tensor = nn.Buffer(torch.zeros(self._outcomes))
        self.outcome_scale: Tensor = nn.Buffer(torch.ones(self._outcomes))

    def set_units(self, state: Tensor, action: Tensor, outcome: Tensor) -> None:
        """Takes the means and standard deviations of these samples, which have one a row."""
        scale, self.input_shift = torch.std_mean(torch.cat([state, action], dim=1), dim=0, correction=0)
        self.input_scale = scale.where(scale > 1e-6 * self.input_shift.abs(), 1.0)
        scale, self.outcome_shift = torch.std_mean(outcome, dim=0, correction=0)
        scale = scale.maximum(1e-4 * self.outcome_shift.abs())
        self.outcome_scale = scale.where(scale > 0, 1e-4)

    def forward(self, state: Tensor, action: Tensor) -> Prediction:
        """The inputs are rows for all members, or have the axes (member, row)."""
        outputs = self.body((torch.cat([state, action], dim=-1) - self.input_shift) / self.input_scale)
        mean, spread, end_logit = outputs.split(self._outcomes, dim=-1)
        low, high = _LOG_STD_RANGE
        log_std = torch.add(self.outcome_scale.log() + low, spread.contiguous().sigmoid(), alpha=high - low)
        return Prediction(
            torch.addcmul(self.outcome_shift, mean, self.outcome_scale), log_std, end_logit[..., 0]
        )
