"""The ways in which an agent may get from a state to its choice.

A chooser gives a score for each discrete action, or else a continuous action in the agent's own range.
"""

import copy
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from common.errors import UsageError
from common.runner import Run, call_with_mask
from common.standardizer import Standardizer
from common.tiles import feature_numbers

from .observations import constant

_MOST_TILES = 2_000_000
Head = Callable[[Tensor], Tensor]


def choosers_of(run: Run) -> Iterator[nn.Module]:
    agent, states, actions = run.agent, run._env.plain_space, run._env.action_space
    if isinstance(states, Discrete):
        if not hasattr(agent, "reset"):
            yield _Table(run)
        return
    if hasattr(agent, "coding") and isinstance(getattr(agent, "weights", None), np.ndarray):
        yield _Tiles(agent, states)
    parts = (getattr(agent, name) for name in agent.MODEL)
    # A policy of the kit keeps its logits or its mean in `network`.
    networks = [getattr(part, "network", part) for part in parts if isinstance(part, nn.Module)]
    for network, head in product(networks, _heads(agent, actions)):
        yield _Network(network, head, run)


def _heads(agent: Any, actions: Any) -> list[Head]:
    """An output may hold more than the action: standard deviations, or the later actions of a chunk."""
    if isinstance(actions, Box):
        size, bound = actions.shape[0], constant(np.minimum(actions.high, 1e30))
        return [lambda x: x[:, :size].tanh(), lambda x: x[:, :size].clamp(-bound, bound)]
    count = int(actions.n)
    heads: list[Head] = [lambda x: x[:, :count] if x.ndim == 2 else x[..., 0]]
    if isinstance(atoms := getattr(getattr(agent, "support", None), "atoms", None), Tensor):
        returns = atoms.detach().cpu().clone()
        heads.insert(0, lambda log_probabilities: log_probabilities.exp() @ returns)
    return heads


class _Table(nn.Module):
    """The agent is asked about every state. Each action's score is its rank, so ties fall as in `act`."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        agent, env = run.agent, run._env
        scores = np.zeros((env.plain_space.n, env.action_space.n), np.float32)
        for state, row in enumerate(scores):
            legal = np.ones(len(row), bool)
            # Without masks, only the first choice matters.
            for rank in range(len(row), 0, -1) if run._record.get("masks_used") else [1]:
                seen = env.tracker.with_mask(state, legal.copy())
                action = int(
                    call_with_mask(agent.act, seen, legal.copy() if env.tracker.masks.used else None)
                )
                row[action], legal[action] = max(rank, row[action]), False
        self.scores = nn.Buffer(constant(scores))

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return self.scores[states]


class _Tiles(nn.Module):
    """Linear values over a tile coding. Each tile's weights are looked up now, so the graph needs no hash."""

    def __init__(self, agent: Any, states: Box) -> None:
        super().__init__()
        self.bins, tilings, dimensions = agent.coding.bins, agent.coding.tilings, states.shape[0]
        side = self.bins + 1
        if tilings * side**dimensions > _MOST_TILES:
            raise UsageError(f"A tile coding with more than {_MOST_TILES:,} tiles cannot be exported.")
        cells = np.array(list(np.ndindex(*[side] * dimensions)))
        numbers = [feature_numbers(np.tile(cell, (tilings, 1)), agent.coding) for cell in cells]
        self.weights = nn.Buffer(constant(agent.weights[np.ravel(numbers)], torch.float64))
        shifts = np.outer(np.arange(tilings), 2 * np.arange(dimensions) + 1) % tilings / tilings
        self.shifts, self.low = nn.Buffer(constant(shifts, torch.float64)), nn.Buffer(constant(states.low))
        self.span = nn.Buffer(constant(np.where(states.high > states.low, states.high - states.low, 1)))
        self.places = nn.Buffer(constant(tilings * side ** np.arange(dimensions)[::-1], torch.int64))

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        point = ((states - self.low) / self.span).clamp(0, 1)
        tiles = ((point * self.bins).double()[:, None] + self.shifts).long()
        return self.weights[(tiles * self.places).sum(-1) + torch.arange(len(self.shifts))].sum(1)


class _Network(nn.Module):
    def __init__(self, network: nn.Module, head: Head, run: Run) -> None:
        super().__init__()
        self.network, self.head = _frozen_copy(network), head
        self.masks_inside = run._env.tracker.view.masks == "inside"
        # An agent with goals names the parts of its state, and the goal comes after them.
        self.parts = [*getattr(run.agent, "parts", ()), "desired_goal"]

    def forward(self, states: Any, mask: Tensor | None) -> Tensor:
        if isinstance(states, dict):
            states = torch.cat([states[part] for part in self.parts], 1)
        if self.masks_inside and mask is not None:
            states = torch.cat([mask.float(), states.flatten(1)], 1)
        return self.head(self.network(states))


class _FixedStandardizer(nn.Module):
    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = nn.Buffer(table.detach().cpu().clone())

    def forward(self, x: Tensor) -> Tensor:
        return (x.clamp(self.table[0], self.table[1]) - self.table[2]) / self.table[3]


def _frozen_copy(network: nn.Module) -> nn.Module:
    """A `Standardizer` follows a run's statistics, which cannot be traced. The copy has their last values."""
    standardizers = (each for each in network.modules() if isinstance(each, Standardizer))
    fixed: dict[int, Any] = {id(each): _FixedStandardizer(each.table) for each in standardizers}
    return copy.deepcopy(network, fixed).cpu().eval().requires_grad_(False)
