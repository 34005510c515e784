"""The task of a run that has only a file of preferences."""

from typing import Any

import numpy as np

from .task import TextTask


class NoTask(TextTask):
    """A file of preferences has no reward for a new completion. Such a run is scored on held-out pairs."""

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, Any]:
        return "", None

    def reward(self, completion: str, answer: Any) -> float:
        return 0.0
