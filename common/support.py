"""The support of a distribution of returns: where its atoms lie."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ._messages import flag, warn
from .units import units_of

_FIRST_REACH = 1e-12  # How far a fitted end lies from 0, until there has been a return on its side.
_FULL = 0.8  # A return beyond this share of that reach moves the end...
_HEADROOM = 1.5  # ...to this many times that return.
_STRETCH = 1000  # A longer episode is looked at in parts of this many steps.
_TARGET_EVERY = 17  # Steps between looks at a TD target. A prime, so that they fall on all parts of episodes.
_ROUNDING = 1e-3  # A return may pass a fixed end by this share of the support's width without a warning.
_LARGEST_DROP = 9.0  # Of a logit, for an atom that lies where there was none before.


class Support:
    """`n_atoms` evenly spaced returns, from the config's `v_min` to its `v_max`.

    An end that is None is fitted. It starts next to 0, and moves outwards whenever a return comes near it.
    The networks' last layers, which `output_layers()` must give, are then rewritten for the new atoms.
    Fitted atoms are a buffer of the network, so they are saved and loaded with it.

    The ends and `returns` are in the task's own units. Given the space of the `states`, `atoms` follows the
    run's `reward_scale`, so each probability keeps its meaning when that changes.
    """

    def __init__(self, config: Any, network: Any, target: Any, states: Any = None) -> None:
        self._config, self._networks, self._units = config, (network, target), units_of(states)
        self._origin = 0.0  # Where the fitted ends start: 0, unless the other end is beyond that.
        if config.v_min is not None:
            self._origin = max(self._origin, config.v_min)
        if config.v_max is not None:
            self._origin = min(self._origin, config.v_max)
        reach = max(abs(self._origin), _FIRST_REACH)
        low = self._origin - reach if config.v_min is None else config.v_min
        high = self._origin + reach if config.v_max is None else config.v_max
        self.returns = torch.linspace(low, high, config.n_atoms, device=next(network.parameters()).device)
        if config.v_min is None or config.v_max is None:
            network.register_buffer("atoms", self.returns)
        self._rewards: list[float] = []
        self._steps, self._warned = 0, False

    @property
    def atoms(self) -> Tensor:
        """`returns`, in the units of the rewards that the loop gets."""
        return self.returns / self._scale

    @property
    def _scale(self) -> float:
        return 1.0 if self._units is None else self._units.reward_scale

    def fit(self, reward: float, terminated: bool, done: bool, next_value: Callable[[], float]) -> None:
        """Takes each step of training, and covers the discounted return from it.

        The agent's own values count too: they go on past a time limit, and they can be higher than any
        return that was played while exploring.
        """
        self._rewards.append(float(reward) * self._scale)
        self._steps += 1
        if done or len(self._rewards) == _STRETCH:
            rewards, self._rewards = self._rewards, []
        elif self._steps % _TARGET_EVERY == 0:
            rewards = self._rewards[-1:]
        else:
            return
        value = 0.0
        if not terminated:
            value = next_value() * self._scale if self._is_learning() else self._origin
        low, high = self.returns[[0, -1]].tolist()
        lowest, highest = self._extremes(rewards, value)
        ends = (
            self._fitted(low, lowest) if self._config.v_min is None else low,
            self._fitted(high, highest) if self._config.v_max is None else high,
        )
        if ends != (low, high):
            self._move(torch.linspace(*ends, len(self.returns), device=self.returns.device))
        # An untrained network's values lie midway between the ends in any task, and are no cause to warn.
        if not terminated and abs(2 * value - low - high) < _FULL * (high - low):
            lowest, highest = self._extremes(rewards, self._origin)
        self._warn_of_clipping(lowest, highest, _ROUNDING * (high - low))

    def _is_learning(self) -> bool:
        return self._steps > self._config.learning_starts

    def _extremes(self, rewards: list[float], following: float) -> tuple[float, float]:
        """The lowest and the highest discounted return from any of these steps."""
        returns = []
        for reward in reversed(rewards):
            following = reward + self._config.gamma * following
            returns.append(following)
        return min(returns), max(returns)

    def _fitted(self, end: float, extreme: float) -> float:
        distance = extreme - self._origin
        return self._origin + _HEADROOM * distance if distance / (end - self._origin) > _FULL else end

    def _warn_of_clipping(self, lowest: float, highest: float, slack: float) -> None:
        for name, extreme, outwards in (("v_min", lowest, -1), ("v_max", highest, 1)):
            end = getattr(self._config, name)
            if end is not None and outwards * (extreme - end) > slack and not self._warned:
                self._warned = True
                warn(
                    f"A discounted return of {extreme:,g} lies beyond {flag(name)} {end:,g}, and is learned "
                    f"as {end:,g}. With {flag(name)} none, that end is fitted to the task."
                )

    def _move(self, atoms: Tensor) -> None:
        if self._is_learning():  # Until then, there is nothing to keep.
            for network in self._networks:
                for layer in network.output_layers():
                    move_logits(layer, self.returns, atoms)
        self.returns.copy_(atoms)

    def state_dict(self) -> dict[str, Any]:
        return {"rewards": self._rewards, "steps": self._steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._rewards, self._steps = state["rewards"], state["steps"]


@torch.no_grad()
def move_logits(layer: nn.Linear, old: Tensor, new: Tensor) -> None:
    """Makes a layer that gives logits for the old atoms give about the same distributions on wider ones.

    A new atom's logit is interpolated between the old ones around it. Beyond the old ends, the logits fall.
    """
    count, old_gap, new_gap = len(old), old[1] - old[0], new[1] - new[0]
    index = torch.arange(count, device=old.device)
    first, last = ((old[[0, -1]] - new[0]) / new_gap).round().long()
    inside = index.clamp(first, last)
    place = ((new[inside] - old[0]) / old_gap).clamp(0, count - 1)
    shares = (1 - (place[:, None] - index).abs()).clamp(min=0)  # (new atom, old atom)
    for weights in layer.parameters():
        rows = weights.view(len(weights) // count, count, -1)
        rows.copy_(shares @ rows)
    # Low logits take long to raise again. So they fall by little, unless the new atoms lie far out.
    ratio = new_gap / old_gap
    drop = (1 + 3 * ratio.log()).clamp(max=_LARGEST_DROP)
    layer.bias.view(-1, count).sub_(((index - inside).abs() * ratio).clamp(max=drop))
