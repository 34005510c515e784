"""policy.png: an agent's values and actions, where the state is small enough to draw."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from common.env import Env
from common.env._layers import layers

from ..training.agent import statistics_of
from .figures import COLOURS, Picture, count_along, fixed_figure, save_figure, style
from .grids import grid_of
from .planes import Plane, guessed_planes, known_planes
from .policy_on_grid import draw_grid
from .questions import Questions, TooSlow

_MOST_STATES, _MOST_ACTIONS = 500, 100
_VALUE = "the discounted return that the agent expects"


def plot_policy(run: Any, env: Env, title: str, path: Path, patience: float) -> str:
    """Gives a sentence on how to read the picture, or "" if there is none. `run` is a `Run`."""
    if not run.agent.MODEL or not isinstance(env.raw.action_space, Box | Discrete):
        return ""
    with style():
        try:
            drawn = _draw(run, env, Questions(run, env, patience), title)
        except TooSlow:
            return ""
    if drawn is None:
        return ""
    save_figure(drawn[0], path, "policy.png")
    return drawn[1]


def _draw(run: Any, env: Env, ask: Questions, title: str) -> tuple[Picture, str] | None:
    raw = env.raw.unwrapped
    if env.tracker.statistics.learns:  # The observations that it plays with are not those that `Run` takes.
        return None
    # A wrapper that keeps the spaces may still change what they mean.
    as_it_is = not any(
        hasattr(type(layer), "observation") or hasattr(type(layer), "action") for layer in layers(env.raw)
    )
    as_it_is &= (ask.space, ask.actions) == (raw.observation_space, raw.action_space)
    with env.tracker.statistics.frozen(statistics_of(run.agent)):  # A changing maze, as the agent left it.
        grid = grid_of(raw) if as_it_is else None
    if grid:
        return draw_grid(grid, ask, title)
    if planes := (known_planes(raw) if as_it_is else []) or guessed_planes(ask):
        return _draw_planes(planes, ask, title)
    if isinstance(ask.space, Discrete) and 1 < ask.space.n <= _MOST_STATES:
        return _draw_states(ask, title)
    if isinstance(ask.actions, Discrete) and ask.actions.n <= _MOST_ACTIONS and (numbers := ask.at_start()):
        return _draw_first_state(numbers, title)
    return None


def _panels(rows: int, columns: int, title: str) -> tuple[Picture, np.ndarray]:
    width, height = 2.3 + 3.9 * columns, 3.5 * rows + 0.8
    figure = fixed_figure(width, height, left=0.85, right=0.75, bottom=0.6, top=0.8)
    figure.suptitle(textwrap.shorten(title, int(10 * width)), y=1 - 0.15 / height)
    return figure, figure.subplots(rows, columns, squeeze=False)


def _first(action: Any) -> float:
    return float(np.ravel(action)[0])


def _draw_planes(planes: list[Plane], ask: Questions, title: str) -> tuple[Picture, str]:
    tables = []
    for plane in planes:
        observations = [[plane.observation(x, y) for x in plane.x] for y in plane.y]
        ask.plan(len(plane.x) * len(plane.y))
        actions = np.array([[_first(ask.action(each)) for each in row] for row in observations])
        tables.append((actions + plane.shift, np.array([list(map(ask.value, row)) for row in observations])))
    has_values = bool(np.isfinite(tables[0][1]).all())
    figure, panels = _panels(len(planes), 1 + has_values, title)
    for plane, (actions, values), row in zip(planes, tables, panels, strict=True):
        where = f", with {plane.others}" if len(planes) > 1 else ""
        _draw_actions(row[0], plane, actions, ask.actions)
        row[0].set_title(f"policy{where}", fontsize="medium")
        if has_values:
            _heat_map(row[1], plane, values, cmap="Blues")
            row[1].set_title(f"value{where}", fontsize="medium")
    others = f", with {planes[0].others}" if len(planes) == 1 and planes[0].others else ""
    reading = f"Each point is a state{others}. The policy's colour is the action that the agent takes there."
    if has_values:
        reading += f" The value is {_VALUE} from there. In states that training never met, both are guesses."
    return figure, reading


def _draw_actions(axes: Axes, plane: Plane, actions: np.ndarray, space: Any) -> None:
    if isinstance(space, Discrete) and space.n <= len(COLOURS):
        numbers = int(space.start) + np.arange(space.n)
        colours = ListedColormap([COLOURS[index] for index in (5, 4, 2, 3, 0, 1, 6)][: space.n])
        bar = _heat_map(axes, plane, actions, cmap=colours, vmin=numbers[0] - 0.5, vmax=numbers[-1] + 0.5)
        names = [f"action {each}" for each in numbers] if isinstance(plane.actions, str) else plane.actions
        bar.set_ticks(numbers, labels=names, rotation=90, va="center")
    else:
        bar = _heat_map(axes, plane, actions, cmap="PuOr_r")
        bar.set_label("action[0]" if np.prod(space.shape) > 1 else plane.actions)


def _heat_map(axes: Any, plane: Plane, table: np.ndarray, **look: Any) -> Any:
    """Gives its colour bar."""
    mesh = axes.pcolormesh(plane.x, plane.y, table, shading="nearest", **look)
    axes.set(xlabel=plane.names[0], ylabel=plane.names[1])
    axes.grid(False)
    for axis, numbers in ((axes.xaxis, plane.x), (axes.yaxis, plane.y)):
        if numbers.dtype.kind == "i":
            count_along(axis, 10)
    return axes.figure.colorbar(mesh, ax=axes)


def _draw_states(ask: Questions, title: str) -> tuple[Picture, str]:
    states = (int(ask.space.start) + np.arange(ask.space.n)).tolist()
    if ask.uses_masks:  # Only a state that it has met has a known mask.
        states = sorted({int(state) for path in ask.episodes(300) for state in path[:-1]})
    ask.plan(len(states))
    curves = {"action": [_first(ask.action(each)) for each in states], "value": list(map(ask.value, states))}
    curves = {name: numbers for name, numbers in curves.items() if np.isfinite(numbers).any()}
    figure, panels = _panels(1, len(curves), title)
    for axes, (name, numbers) in zip(panels[0], curves.items(), strict=True):
        axes.plot(states, numbers, "o", color=COLOURS[0], markersize=5 if len(states) < 40 else 3)
        axes.set(xlabel="state", ylabel=name)
        count_along(axes.xaxis, 6)
    if isinstance(ask.actions, Discrete):
        count_along(panels[0, 0].yaxis, 6)
    value = f", and the value is {_VALUE} from there" if "value" in curves else ""
    return figure, f"For each state, the action is the one that the agent takes{value}."


def _draw_first_state(answers: dict[str, np.ndarray], title: str) -> tuple[Picture, str]:
    figure, panels = _panels(1, len(answers), title)
    for axes, (name, numbers) in zip(panels[0], answers.items(), strict=True):
        (legal,) = np.isfinite(numbers).nonzero()
        colours = [COLOURS[1] if action == numbers.argmax() else COLOURS[0] for action in legal]
        axes.bar(legal, numbers[legal], color=colours)
        axes.set(xlabel="action", ylabel=f"{name} in the first state")
        count_along(axes.xaxis, 15)
    return (
        figure,
        "The bars show how the agent rates each action in the first state. Orange is its best.",
    )
