"""One run or log, cut down to what a comparison needs."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .statistics import held, smooth

_POINTS = 1000  # Of each curve, so that a thousand runs fit in memory.
X_COLUMNS = {"steps": "step", "episodes": "episode", "seconds": "seconds"}

Columns = dict[str, np.ndarray]


@dataclass
class Trace:
    place: str
    name: str  # The label, the algorithm or the log's path.
    status: Literal["finished", "unfinished", "failed", "log"]
    env: str | None = None
    record: dict[str, Any] = field(default_factory=dict)  # A run's config.json.
    summary: dict[str, Any] = field(default_factory=dict)
    identity: Any = None  # Equal for repeats within a group: a run's seed, a log's content.
    steps: float | None = None
    final_reward: float | None = None  # The mean of the last tenth of the training episodes.
    curve: Columns = field(default_factory=dict)  # "reward", and those of `X_COLUMNS` that are known.


@dataclass(frozen=True)
class View:
    """Which curve to take from each run."""

    metric: str = "train"
    window: int | None = None

    def fill(self, trace: Trace, episodes: Columns, evaluations: Columns | None = None) -> Trace:
        rewards = episodes["reward"]
        episodes = episodes | {"episode": np.arange(1.0, len(rewards) + 1)}
        if len(rewards):
            trace.final_reward = float(rewards[-max(1, len(rewards) // 10) :].mean())
            trace.steps = trace.summary.get("steps", episodes["step"][-1] if "step" in episodes else None)
        else:
            trace.steps = trace.summary.get("steps")

        if self.metric == "train":
            curve = episodes | {
                "reward": smooth(rewards, episodes.get("step", episodes["episode"]), self.window)
            }
        elif evaluations:
            curve = evaluations | {
                "episode": np.searchsorted(episodes["step"], evaluations["step"], side="right")
            }
        else:
            return trace
        if len(curve["reward"]):
            keep = _spread(curve)
            trace.curve = {
                name: curve[name][keep] for name in ("reward", *X_COLUMNS.values()) if name in curve
            }
            if "seconds" in trace.curve:
                trace.curve["seconds"] = np.maximum.accumulate(trace.curve["seconds"])
        return trace


def _spread(curve: Columns) -> np.ndarray:
    """Which points to keep: both ends, and an even spread over episodes and over steps."""
    if len(curve["reward"]) <= _POINTS:
        return np.arange(len(curve["reward"]))
    axes = [curve[name] for name in ("episode", "step") if name in curve]
    return np.unique([held(x, np.linspace(x[0], x[-1], _POINTS // 2)) for x in axes])
