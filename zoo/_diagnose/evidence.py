"""What a run recorded, in the terms that the rules ask for."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from common.errors import UsageError
from common.runner import (
    Run,
    RunFolder,
    baseline_of,
    clock_of,
    column,
    is_solved,
    no_better_than_random,
    read_rows,
    without_absolute_paths,
)

from .._results.reference import read_group, reference_run
from .._results.runs import by_column, episodes_in


class Missing(Exception):
    """A rule applies to this run, but lacks its numbers. The message says which."""


@dataclass(frozen=True)
class Evidence:
    record: dict[str, Any]
    summary: dict[str, Any]  # Empty unless the run is finished.
    episodes: dict[str, np.ndarray]  # The columns of episodes.csv. A user may have deleted some.
    evaluations: list[dict[str, float]]
    metrics: list[dict[str, float]]
    failure: str | None = None

    @classmethod
    def of_run(cls, run: Run) -> Self:
        failure = RunFolder(run.path).read_failure() if run.path else None
        return cls(
            run._record, run.summary, by_column(run._episodes), run._evaluations, run._metrics, failure
        )

    @classmethod
    def of_folder(cls, path: str | Path) -> Self:
        folder = RunFolder(path)
        if run := reference_run(folder.path):
            return cls(run.record, run.summary, run.episodes, run.evaluations, [])
        if group := read_group(folder.path):
            raise UsageError(f"{path} holds a group of reference runs. Name one, such as {group[0].path}.")
        record, summary = folder.read_record(), folder.read_summary() or {}
        episodes = episodes_in(folder, bool(summary))
        evaluations, metrics = _rows(folder.evaluations, "mean", "std"), _rows(folder.metrics)
        return cls(record, summary, episodes, evaluations, metrics, folder.read_failure())

    # The settings.

    def setting(self, name: str, otherwise: float = math.nan) -> float:
        """A number of the config. Where the run has none it is NaN, with which every comparison is false."""
        value = self.record.get(name)
        return value if type(value) in (int, float) else otherwise  # type: ignore[return-value]

    def changes(self, **settings: Any) -> dict[str, Any]:
        """Those of the settings that this run has, with another value. Numbers get two digits."""
        found = {}
        for name, value in settings.items():
            if isinstance(value, bool | str):
                fits = type(self.record.get(name)) is type(value)
            else:
                fits = value is not None and math.isfinite(value + self.setting(name))
                value = float(f"{value:.2g}") if isinstance(value, float) else value
            if fits and value != self.record[name]:
                found[name] = value
        return found

    def longer(self, factor: int) -> dict[str, Any]:
        """A budget that is so many times the run's."""
        return self.changes(**{name: factor * self.setting(name) for name in (self.clock, "episodes")})

    @property
    def clock(self) -> str:
        """What `steps` counts."""
        return clock_of(self.record)

    @property
    def has_network(self) -> bool:
        return "hidden" in self.record or self.has("weight_scale")

    @property
    def horizon(self) -> float:
        """1/(1 − γ), or the time limit where nothing is discounted."""
        gamma = self.setting("gamma")
        return self.setting("max_episode_steps") if gamma >= 1 else 1 / (1 - gamma)

    # What was logged.

    def has(self, name: str) -> bool:
        return any(name in row for row in self.metrics)

    def logged(self, name: str, start: float = 0.0, end: float = 1.0) -> np.ndarray:
        """The numbers between two shares of the logged steps, or else the next one. Raises `Missing`."""
        steps, numbers = column(self.metrics, name)
        if not len(steps):
            waiting = not self.summary and not self.metrics
            raise Missing(
                "metrics.csv is empty until the next checkpoint" if waiting else f"metrics.csv has no {name}"
            )
        first = np.searchsorted(steps, start * steps[-1])
        return numbers[first : max(first + 1, np.searchsorted(steps, end * steps[-1], "right"))]

    def late(self, name: str) -> float:
        """The median over the last quarter."""
        return float(np.median(self.logged(name, 0.75)))

    # How it went.

    @property
    def returns(self) -> np.ndarray:
        return self.episodes["reward"]

    @property
    def lengths(self) -> np.ndarray:
        return self.each_episode("length")

    def each_episode(self, name: str) -> np.ndarray:
        if name not in self.episodes:
            raise Missing(f"the run has not stored the {name} of its episodes")
        return self.episodes[name]

    @property
    def steps(self) -> int:
        ends = [*self.episodes.get("step", [])[-1:], *(row["step"] for row in self.metrics[-1:])]
        return int(self.summary.get(self.clock, max(ends, default=0)))

    @property
    def spent(self) -> float:
        """The share of the budget."""
        steps, episodes = (self.setting(name, 0) or math.inf for name in (self.clock, "episodes"))
        return 1.0 if self.summary else min(1.0, max(self.steps / steps, len(self.returns) / episodes))

    @property
    def score(self) -> float:
        """That of the kept model, or the latest that is known, or NaN."""
        if self.summary:
            return self.summary["eval_mean"]
        return self.evaluations[-1]["mean"] if self.evaluations else _mean(self.returns[-20:])

    @property
    def baseline(self) -> float:
        """The score of random play or of the untrained model, or else of the first training episodes."""
        known = baseline_of(self.summary)[1]
        return _mean(self.returns[: max(3, len(self.returns) // 50)]) if math.isnan(known) else known

    @property
    def solved(self) -> bool:
        """Whether it reaches the threshold, or comes within a tenth of the optimum."""
        optimum = self.setting("optimum")
        return is_solved(self.score, self.record) or self.score >= optimum - abs(optimum) / 10

    @property
    def learns_from_play(self) -> bool:
        """A planner does not, and nor does random play."""
        return "lr" in self.record or self.has_network

    @property
    def stuck(self) -> bool:
        """Whether half of the budget or more is spent, and the score is hardly above the baseline."""
        hardly = self.learns_from_play and self.score <= self.baseline + abs(self.baseline) / 5
        return not self.solved and self.spent >= 0.5 and (hardly or self.like_random)

    @property
    def like_random(self) -> bool:
        return no_better_than_random(self.summary, self.record)

    @property
    def falls_short(self) -> bool:
        """Whether it is stuck, or has ended below a score that is known to be within reach."""
        has_target = any(self.record.get(key) is not None for key in ("threshold", "optimum"))
        return self.stuck or (has_target and bool(self.summary) and not self.solved)

    @property
    def headline(self) -> str:
        state = "finished" if self.summary else "failed" if self.failure else "unfinished"
        text = f"{self.record['algo']} on {self.record['env']}, seed {self.record['seed']}: "
        text += f"{state}, {self.steps:,} {self.clock}"
        scores = {
            "score" if self.summary else "latest score": self.score,
            **dict([baseline_of(self.summary)]),
            "threshold": self.setting("threshold"),
            "optimum": self.setting("optimum"),
        }
        known = ", ".join(f"{name} {score:.4g}" for name, score in scores.items() if not math.isnan(score))
        lines = filter(None, [text, known.capitalize(), (self.failure or "").strip()])
        return without_absolute_paths("\n".join(lines))


def _mean(numbers: np.ndarray) -> float:
    return float(numbers.mean()) if len(numbers) else math.nan


def _rows(path: Path, *needed: str) -> list[dict[str, float]]:
    rows = read_rows(path) if path.exists() else []
    if missing := [name for row in rows for name in needed if name not in row]:
        raise UsageError(f"{path} is damaged: a row has no {missing[0]}.")
    return rows
