"""What the runner hands to a training loop: how far the run is, and a place to log numbers."""

import math
from typing import Any

from .env._tracker import Tally
from .errors import RunError

_MOST_PENDING = 256


class Progress:
    def __init__(self, tally: Tally, steps: int | None, episodes: int | None) -> None:
        self._tally = tally
        self._steps, self._episodes = steps or math.inf, episodes or math.inf
        self._pending: list[tuple[int, dict[str, Any]]] = []
        self._sums: dict[str, list[float]] = {}

    @property
    def steps(self) -> int:
        """Environment steps so far, over all parallel environments. In `train_update`, updates so far."""
        return self._tally.steps

    @property
    def fraction(self) -> float:
        """How much of the budget is spent, from 0 to 1. It stays at 1 when a finished run is extended."""
        return min(1.0, max(self._tally.steps / self._steps, self._tally.episodes / self._episodes))

    def linear(self, start: float, end: float, over: float = 1.0) -> float:
        """A schedule: from `start` to `end` over the given share of the run, then `end`."""
        fraction = self.fraction
        return start + (end - start) * fraction / over if fraction < over else end

    def log(self, **scalars: Any) -> None:
        """Numbers or one-element tensors, for metrics.csv. They are read later, so a GPU need not wait."""
        for name, value in scalars.items():
            if getattr(value, "requires_grad", False):
                scalars[name] = value.detach()
        self._pending.append((self._tally.steps, scalars))
        if len(self._pending) >= _MOST_PENDING:
            self._settle()

    def _settle(self) -> None:
        pending, self._pending = self._pending, []
        for step, scalars in pending:
            for name, value in scalars.items():
                number = float(value)
                if not math.isfinite(number):
                    what = "NaN" if math.isnan(number) else "infinite"
                    raise RunError(f"The agent's {name} became {what} at step {step}. Try a lower --lr.")
                total = self._sums.setdefault(name, [0.0, 0])
                total[0] += number
                total[1] += 1

    def _take_means(self) -> dict[str, float]:
        self._settle()
        sums, self._sums = self._sums, {}
        return {name: total / count for name, (total, count) in sums.items()}
