"""Sums, with an answer that is checked exactly."""

import re
import zlib
from typing import Any

import numpy as np

from .._errors import check_number
from .task import TextTask

# A small model can add after some of these and not after others, so it is sometimes right.
WORDINGS = ("{} + {} =", "Add: {} + {} =", "Solve: {} + {} =", "Calculate {} + {} =")


def is_held_out(a: int, b: int) -> bool:
    """True for about a fifth of the sums. a + b and b + a are always on the same side."""
    return zlib.crc32(f"{min(a, b)} {max(a, b)}".encode()) % 5 == 0


class Arithmetic(TextTask):
    """A prompt is like "Add: 27 + 58 =". The reward is 1 for "85" with only white space around it."""

    def __init__(self, digits: int = 2) -> None:
        super().__init__()
        check_number("digits", digits, 1, 9, whole=True)
        self._range = 10 ** (digits - 1), 10**digits

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, str]:
        while True:
            a, b = rng.integers(*self._range, size=2).tolist()
            if is_held_out(a, b) == held_out:
                return WORDINGS[rng.integers(len(WORDINGS))].format(a, b), str(a + b)

    def reward(self, completion: str, answer: str) -> float:
        return float(completion.strip() == answer)

    def info(self, completion: str, answer: str) -> dict[str, Any]:
        """The two stages tell a right answer that is badly formatted from a wrong one."""
        exact = completion.strip() == answer
        found = answer in re.findall(r"\d+(?:\.\d+)?", completion)
        return {"is_success": exact, "stages": {"the right number": found, "and nothing else": exact}}
