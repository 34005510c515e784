"""What the reward pictures are drawn from. It goes to the second process, so it needs no matplotlib."""

from typing import NamedTuple

import numpy as np

from common._messages import number_text

Curve = tuple[np.ndarray, ...]  # x and y.


class Learning(NamedTuple):
    episodes: Curve  # The step at which each ended, and its reward.
    average: Curve
    evaluations: list[dict[str, float]]
    peers: list[Curve]  # The reference runs' averages, or their evaluations if they play no episodes.
    axis: str
    measure: str = "reward"  # What the y of `episodes` is.


class Yardstick(NamedTuple):
    """A score that a run is held against."""

    name: str
    score: float
    is_goal: bool  # Otherwise it is the score to beat.

    def __str__(self) -> str:
        return f"{self.name} {number_text(self.score)}"
