"""policy.png: what a tabular agent has learned about a grid or a track."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete

from common._seeding import Stream, advance, derive, seeded_globals
from common.env import Env
from common.env._masks import call_with_mask
from common.masks import Mask
from envs._drawing import COLOURS, Cell

from ..process import importing
from ..training.agent import reward_scale, statistics_of
from ..training.evaluation import play

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAYS, _PATHS = 100, 6


@dataclass(frozen=True)
class _Grid:
    layout: Sequence[str]  # In the characters of `envs._drawing`.
    cell: Callable[[int], Cell]
    arrows: str = ""  # One for each action. Without them, a cell has many states, and paths are drawn.
    layers: Sequence[str] = ("",)  # The states number the cells once for each of these.
    ends: Callable[[int], bool] = lambda state: False  # Terminal, though the map does not show it.
    crashed: Callable[[int], bool] = lambda state: False  # Put back on the start line.


def _grid_of(raw: Any) -> _Grid | None:
    match type(raw).__name__ if type(raw).__module__.startswith(("envs.", "gymnasium.")) else None:
        case "CliffWalking" | "CliffWalkingEnv":
            return _Grid(["." * 12] * 3 + ["S" + "C" * 10 + "F"], lambda state: divmod(state, 12), "↑→↓←")
        case "FrozenLakeEnv":
            layout = [b"".join(row).decode().translate(str.maketrans("FHG", ".CF")) for row in raw.desc]
            return _Grid(layout, lambda state: divmod(state, raw.ncol), "←↓→↑")
        case "KeyDoor":
            names = ("without the key", "with the key")
            return _Grid(
                raw.layout,
                raw.cell,
                "↑→↓←",
                names,
                ends=lambda state: raw.P[state][0] == [(1, state, 0, True)],
            )
        case "Chain":
            layers = ("before the visit", "after the visit") if raw.observation_space.n > 6 else ("",)
            return _Grid(["FS...."], raw.cell, "←→", layers)
        case "MaximizationBias":
            return _Grid(raw.layout, raw.cell, "←→" * int(raw.action_space.n))
        case "Maze" | "ChangingMaze" | "WindyGridworld" | "Gridworld":
            return _Grid(raw.layout, raw.cell, "↑→↓←")
        case "Racetrack":
            return _Grid(raw.layout, raw.cell, crashed=lambda state: state in raw.starts)
        case "TaxiEnv":
            return _Grid(["....."] * 5, lambda state: divmod(state // 20, 5))
    return None


def plot_policy(env: Env, agent: Any, title: str, path: Path) -> None:
    """Draws nothing unless the agent is tabular and the environment is a grid that the zoo knows."""
    with env.tracker.statistics.frozen(statistics_of(agent)):  # A maze that changes, as the agent left it.
        grid = _grid_of(env.raw.unwrapped)
    if grid is None or not isinstance(env.observation_space, Discrete) or not hasattr(agent, "value"):
        return
    with importing():  # Only now: most runs have no such picture.
        from matplotlib.colors import Normalize

        from .figures import new_figure, save_figure, style

    height, width = len(grid.layout), len(grid.layout[0])
    masks: dict[int, Mask] = {}
    paths = _play_paths(env, agent, masks) if not grid.arrows or env.tracker.masks.used else []
    if grid.arrows:
        paths = []
        layers = np.array_split(np.arange(env.observation_space.n), len(grid.layers))
        groups = [
            [state for state in layer.tolist() if _mark(grid, state) not in "CF#" and not grid.ends(state)]
            for layer in layers
        ]
        legend = "value of the state"
    else:
        groups = [[state for states in paths for state in states[:-1]]]
        legend = f"mean value of the states met in {_PLAYS} episodes"

    def ask(method: Callable, state: int) -> Any:
        return call_with_mask(method, env.tracker.with_mask(state, masks.get(state)), masks.get(state))

    maps = [_value_map(grid, partial(ask, agent.value), states) * reward_scale(agent) for states in groups]
    scale = Normalize(np.nanmin(maps), np.nanmax(maps))
    with style():
        side = min(0.6, 6.5 / height, 8 / width)
        figure = new_figure(max(6, len(maps) * width * side * 0.85 + 0.4), height * side * 0.85 + 1.9)
        figure.suptitle(textwrap.fill(title, 64))
        panels = figure.subplots(1, len(maps), squeeze=False)[0]
        for axes, name, values, states in zip(panels, grid.layers, maps, groups, strict=True):
            axes.imshow([[COLOURS[mark] for mark in row] for row in grid.layout])
            image = axes.imshow(values, cmap="Blues", norm=scale)
            axes.set(xticks=[], yticks=[], title=name)
            _draw_marks(axes, grid)
            for state in states if grid.arrows else ():
                row, column = grid.cell(state)
                colour = "white" if scale(values[row, column]) > 0.6 else "black"
                arrow = grid.arrows[int(ask(agent.act, state))]
                axes.text(column, row, arrow, ha="center", va="center", color=colour, fontsize=24 * side)
            _draw_paths(axes, grid, paths[:_PATHS])
        figure.colorbar(image, ax=list(panels), label=legend, location="bottom", shrink=0.7, aspect=35)
    save_figure(figure, path, "policy.png")


def _play_paths(env: Env, agent: Any, masks: dict[int, Mask]) -> list[list[int]]:
    """The states of each episode. It notes the mask of each state in `masks`."""
    paths: list[list[int]] = [[] for _ in range(_PLAYS)]
    with seeded_globals(0, Stream.FINAL):
        for number, path in enumerate(paths):
            for state, _, _ in play(env, agent, advance(derive(0, Stream.FINAL), number)):
                path.append(state)
                masks.setdefault(state, env.mask)
    return paths


def _mark(grid: _Grid, state: int) -> str:
    row, column = grid.cell(state)
    return grid.layout[row][column]


def _value_map(grid: _Grid, value: Callable[[int], float], states: list[int]) -> np.ndarray:
    by_cell = defaultdict(list)
    for state in states:
        by_cell[grid.cell(state)].append(value(state))
    values = np.full((len(grid.layout), len(grid.layout[0])), np.nan)
    for cell, found in by_cell.items():
        values[cell] = np.mean(found)
    return values


def _draw_marks(axes: "Axes", grid: _Grid) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, line in enumerate(grid.layout):
        for column, mark in enumerate(line):
            if mark in "SFKDAB":
                axes.text(column - 0.42, row - 0.42, mark, va="top", fontsize=6, bbox=box)


def _draw_paths(axes: "Axes", grid: _Grid, paths: list[list[int]]) -> None:
    for states in paths:
        for before, after in pairwise(states):
            (row, column), (next_row, next_column) = grid.cell(before), grid.cell(after)
            if grid.crashed(after) and after != before:
                axes.plot(column, row, "x", color="black")
            else:
                axes.plot([column, next_column], [row, next_row], ".-", color="#D55E00", linewidth=1.2)
