"""Baird's counterexample: Sutton and Barto, section 11.2."""

import numpy as np

from ._drawing import Cell
from ._tabular import GridWorld, Outcome

DASHED, SOLID = 0, 1
LOWER = 6


class Baird(GridWorld):
    """The dashed action leads to any of the six upper states, and the solid one to the lower state.

    Every reward is 0, and episodes never terminate. `features` has the book's feature vector of each state:
    v = 2wᵢ + w₈ in the upper states, and w₇ + 2w₈ in the lower one.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__([".#.#.#.#.#.", "###########", "#####.#####"], 7, 2, list(range(7)), render_mode)
        self.features = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])

    def cell(self, state: int) -> Cell:
        return (2, 5) if state == LOWER else (0, 2 * state)

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        if action == SOLID:
            return [(1.0, LOWER, 0.0, False)]
        return [(1 / 6, upper, 0.0, False) for upper in range(6)]
