"""The environments whose states lie on a map, and how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs._drawing import Cell


@dataclass(frozen=True)
class Grid:
    layout: Sequence[str]  # In the characters of `envs._drawing`.
    cell: Callable[[int], Cell]
    arrows: str = ""  # One for each action. Without them, a cell has many states, and paths are drawn.
    layers: Sequence[str] = ("",)  # The states number the cells once for each of these.
    ends: Callable[[int], bool] = lambda state: False  # Terminal, though the map does not show it.
    crashed: Callable[[int], bool] = lambda state: False  # Put back on the start line.
    observation: Callable[[int], Any] = lambda state: state
    direction: Callable[[int, int], int] = lambda state, action: action  # The place of an action's arrow.

    def mark(self, state: int) -> str:
        row, column = self.cell(state)
        return self.layout[row][column]

    def is_open(self, state: int) -> bool:
        """Whether the agent ever acts there."""
        return self.mark(state) not in "CF#" and not self.ends(state)


def known_name(raw: Any) -> str | None:
    """The name of the environment's class, if it is one of the zoo's or of Gymnasium's."""
    return type(raw).__name__ if type(raw).__module__.startswith(("envs.", "gymnasium.")) else None


def grid_of(raw: Any) -> Grid | None:
    match known_name(raw):
        case "CliffWalking" | "CliffWalkingEnv":
            return Grid(["." * 12] * 3 + ["S" + "C" * 10 + "F"], lambda state: divmod(state, 12), "↑→↓←")
        case "FrozenLakeEnv":
            layout = [b"".join(row).decode().translate(str.maketrans("FHG", ".CF")) for row in raw.desc]
            return Grid(layout, lambda state: divmod(state, raw.ncol), "←↓→↑")
        case "KeyDoor":
            names = ("without the key", "with the key")
            return Grid(
                raw.layout,
                raw.cell,
                "↑→↓←",
                names,
                ends=lambda state: raw.P[state][0] == [(1, state, 0, True)],
            )
        case "Chain":
            layers = ("before the visit", "after the visit") if raw.observation_space.n > 6 else ("",)
            return Grid(["FS...."], raw.cell, "←→", layers)
        case "MaximizationBias":
            return Grid(raw.layout, raw.cell, "←→" * int(raw.action_space.n))
        case "Maze" | "ChangingMaze" | "WindyGridworld" | "Gridworld":
            return Grid(raw.layout, raw.cell, "↑→↓←")
        case "Racetrack":
            return Grid(raw.layout, raw.cell, crashed=lambda state: state in raw.starts)
        case "DeepSea":
            size = raw.size
            return Grid(
                ["." * (row + 1) + "#" * (size - row - 1) for row in range(size)],
                lambda state: divmod(state, size),
                "↙↘",
                observation=lambda state: np.eye(1, size**2, state, np.float32).reshape(size, size),
                direction=lambda state, action: int(action == raw._right[divmod(state, size)]),
            )
        case "TaxiEnv":
            return Grid(["....."] * 5, lambda state: divmod(state // 20, 5))
    return None
