"""What an agent has learned about a grid or a track: the value of each cell, with arrows or paths."""

import textwrap
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from envs._drawing import COLOURS

from .figures import Picture, new_figure
from .grids import Grid
from .questions import Questions

_PLAYS, _PATHS = 100, 6


def draw_grid(grid: Grid, ask: Questions, title: str) -> tuple[Picture, str]:
    """Gives a sentence on how to read it, too."""
    height, width = len(grid.layout), len(grid.layout[0])
    paths = ask.episodes(_PLAYS) if not grid.arrows or ask.uses_masks else []
    if grid.arrows:
        paths = []
        count = getattr(ask.space, "n", height * width)
        layers = np.array_split(np.arange(count), len(grid.layers))
        groups = [list(filter(grid.is_open, layer.tolist())) for layer in layers]
        legend = "value of the state"
        reading = "An arrow is the action that the agent takes in that cell. Follow them from the start."
    else:
        groups = [[state for states in paths for state in states[:-1]]]
        legend = f"mean value of the states met in {len(paths)} episodes"
        reading = f"The lines are {len(paths[:_PATHS])} of the agent's episodes, and a cross is a crash."

    maps = [_value_map(grid, lambda state: ask.value(grid.observation(state)), each) for each in groups]
    has_values = bool(np.isfinite(maps).any())
    scale = Normalize(np.nanmin(maps), np.nanmax(maps)) if has_values else Normalize(0, 1)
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
            arrow = grid.arrows[grid.direction(state, int(ask.action(grid.observation(state))))]
            axes.text(column, row, arrow, ha="center", va="center", color=colour, fontsize=24 * side)
        _draw_paths(axes, grid, paths[:_PATHS])
    if has_values:
        figure.colorbar(image, ax=list(panels), label=legend, location="bottom", shrink=0.7, aspect=35)
        reading += " The darker a cell, the more reward the agent expects from there on."
    return figure, reading


def _value_map(grid: Grid, value: Callable[[int], float], states: list[int]) -> np.ndarray:
    by_cell, known = defaultdict(list), {state: value(state) for state in dict.fromkeys(states)}
    for state in states:
        by_cell[grid.cell(state)].append(known[state])
    values = np.full((len(grid.layout), len(grid.layout[0])), np.nan)
    for cell, found in by_cell.items():
        values[cell] = np.mean(found)
    return values


def _draw_marks(axes: Axes, grid: Grid) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, line in enumerate(grid.layout):
        for column, mark in enumerate(line):
            if mark in "SFKDAB":
                axes.text(column - 0.42, row - 0.42, mark, va="top", fontsize=6, bbox=box)


def _draw_paths(axes: Axes, grid: Grid, paths: list[list[int]]) -> None:
    for states in paths:
        for before, after in pairwise(states):
            (row, column), (next_row, next_column) = grid.cell(before), grid.cell(after)
            if grid.crashed(after) and after != before:
                axes.plot(column, row, "x", color="black")
            else:
                axes.plot([column, next_column], [row, next_row], ".-", color="#D55E00", linewidth=1.2)
