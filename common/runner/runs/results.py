"""The reward arrays and the pictures of a finished run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common.env import Env

from ..folder.record import clock_of
from ..folder.rewards import save_results
from ..loading.environment import split_name
from ..plots.painter import Painter
from ..plots.smoothing import moving_average


class Results:
    """Writes into a run's results/. Without a painter, it leaves out the pictures."""

    def __init__(self, path: Path, record: Mapping[str, Any], painter: Painter | None) -> None:
        self._path, self._painter = path.absolute(), painter
        self._algo, self._env = record.get("label") or record["algo"], split_name(record["env"])[1]
        self._title = f"{self._algo} on {self._env}"
        self._plays = clock_of(record) == "steps"
        self._axis = "environment steps" if self._plays else "updates"

    def save_rewards(self, tag: str, rewards: np.ndarray) -> None:
        save_results(rewards, moving_average(rewards), tag, self._path)
        self.draw_rewards(tag, rewards)

    def draw_rewards(self, tag: str, rewards: np.ndarray) -> None:
        if self._painter and (self._plays or tag != "train"):
            self._painter.add(
                "curves.plot_rewards", rewards, None, tag, self._env, self._algo, True, self._path
            )

    def draw_evaluations(self, evaluations: list[dict[str, float]]) -> None:
        """They are the learning curve of a run that plays no training episodes."""
        if self._painter and not self._plays:
            self._painter.add("curves.plot_evaluations", evaluations, self._title, self._path)

    def draw_metrics(self, metrics: list[dict[str, float]]) -> None:
        if self._painter:
            self._painter.add("curves.plot_metrics", metrics, self._algo, self._path, self._axis)
            self._painter.add("diagnostics.plot_diagnostics", metrics, self._title, self._path, self._axis)

    def finish(self, env: Env, agent: Any) -> None:
        """Draws the policy, which needs the agent and so stays in this process, and waits for the rest."""
        if self._painter:
            self._painter.draw("policy.plot_policy", env, agent, self._title, self._path)
            self._painter.finish()
