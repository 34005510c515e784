"""A task so small that every completion can be listed."""

from typing import Any

import numpy as np

from .task import TextTask

ANSWERS = {"?": "b", "ab?": "ab"}


class Letters(TextTask):
    """The right completion of "?" is "b", and that of "ab?" is "ab". Nothing is held out."""

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, str]:
        return list(ANSWERS.items())[rng.integers(len(ANSWERS))]

    def reward(self, completion: str, answer: str) -> float:
        return float(completion == answer)

    def info(self, completion: str, answer: str) -> dict[str, Any]:
        return {"is_success": completion == answer}
