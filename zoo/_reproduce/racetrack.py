"""Sutton and Barto, exercise 5.12."""

from statistics import fmean
from typing import Any

import numpy as np

from common.runner import COLOURS, new_figure
from envs._drawing import COLOURS as MAP_COLOURS
from envs.racetrack import Racetrack

from .result import Result, counted, trained

_STEPS = {"small": 400_000, "large": 4_000_000}
_LIMIT = 200


def drive(track: Racetrack, agent: Any, start: int) -> list[int]:
    """The greedy path without noise, up to the finish or the first crash."""
    path = [start]
    while len(path) <= _LIMIT:
        _, state, _, finished = track.outcomes(path[-1], agent.act(path[-1]))[0]
        if state in track.starts:
            break
        path.append(state)
        if finished:
            break
    return path


def finishes(track: Racetrack, path: list[int]) -> bool:
    row, column = track.cell(path[-1])
    return track.layout[row][column] == "F"


def run(effort: float) -> Result:
    figure, rows = new_figure(8.5, 6), []
    for number, axes in zip(counted(2, "tracks"), figure.subplots(1, 2), strict=True):
        name, steps = list(_STEPS.items())[number - 1]
        settings = {"env": "zoo/Racetrack-v0", "env_args": {"track": name}}
        agent, _ = trained("monte_carlo", steps=max(1, int(steps * effort)), lr=0.05, **settings)
        planner, _ = trained("value_iteration", episodes=1, **settings)
        track = Racetrack(name, noise=0)
        paths, best = ([drive(track, each, start) for start in track.starts] for each in (agent, planner))
        axes.imshow([[MAP_COLOURS[mark] for mark in row] for row in track.layout])
        for path in paths:
            row, column = np.transpose([track.cell(state) for state in path])
            axes.plot(column, row, ".-", color=COLOURS[1], linewidth=1)
            if not finishes(track, path):
                axes.plot(column[-1], row[-1], "x", color="black")
        axes.set(title=f"the {name} track", xticks=[], yticks=[])
        ours, exact = ([len(path) - 1 for path in each if finishes(track, path)] for each in (paths, best))
        rows += [
            (f"{name}: starts of {len(paths)} that finish", len(ours), f"value iteration: {len(exact)}"),
            (f"{name}: their mean steps", fmean(ours or [np.nan]), f"value iteration: {fmean(exact):.3g}"),
        ]
    budgets = " and ".join(f"{int(steps * effort):,}" for steps in _STEPS.values())
    method = (
        f"Trained with noise for {budgets} steps on seed 1, and tested without. The book gives no numbers.\n"
        "× is a return to the start line. From a poor start, it can be faster to crash and get a new one."
    )
    return Result(figure, rows, method)
