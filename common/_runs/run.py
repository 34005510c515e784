"""A trained agent with its settings and results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._loading.wrappers import layers
from ..env import Env
from ..env._observations import BadObservation
from ..errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """What `zoo.train` and `zoo.load` give."""

    path: Path | None  # The run folder; None with save=False.
    config: Any
    summary: dict[str, Any]  # What summary.json holds; empty for a run that did not finish.
    agent: Any = field(repr=False)  # Holds the kept model.
    _env: Env = field(repr=False)
    _record: dict[str, Any] = field(repr=False)
    _episodes: np.ndarray = field(repr=False)
    _evaluations: list[dict[str, float]] = field(repr=False)
    _metrics: list[dict[str, float]] = field(repr=False)

    @property
    def rewards(self) -> np.ndarray:
        """The raw, undiscounted return of each training episode."""
        return self._episodes[:, 2]

    @property
    def metrics(self) -> "pd.DataFrame":
        """What was logged, as in metrics.csv: `step`, and a column for each name. A gap is NaN."""
        import pandas as pd

        return pd.DataFrame(self._metrics or {"step": []}).astype({"step": int})

    def act(self, observation: Any) -> Any:
        """An action of the environment's own space for one of its observations, without exploration."""
        return self._env.tracker.decode(self.agent.act(self._encode(observation)))

    def value(self, observation: Any) -> float | None:
        """The agent's estimate of the discounted return from there, or None where it has none."""
        value = self.agent.value(self._encode(observation)) if hasattr(self.agent, "value") else None
        return None if value is None else float(value)

    def normalize(self, observation: Any) -> Any:
        """Applies training's statistics as the `NormalizeObservation` in a factory did, for `act`."""
        return self._env.tracker.statistics.normalize(observation, list(layers(self._env.inner)))

    def reset(self) -> None:
        """Starts a new episode, for an agent with memory or goals."""
        if hasattr(self.agent, "reset"):
            self.agent.reset()

    def __repr__(self) -> str:
        score = f"score {self.summary['eval_mean']:.4g}" if self.summary else "unfinished"
        return f"<Run of {self._record['algo']} on {self.config.env}, seed {self.config.seed}, {score}>"

    def _encode(self, observation: Any) -> Any:
        if statistics := self._env.tracker.statistics:
            observation = statistics.normalize(observation, self._env.added)
        try:
            return self._env.tracker.observations.encode(observation)
        except BadObservation as problem:
            raise UsageError(f"That is {problem}.") from None
