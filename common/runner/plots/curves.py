"""Reward and loss curves. `common.utils` offers them."""

import math
import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..folder.run_folder import safe_name
from .figures import COLOURS, count_along, new_figure, save_figure, style
from .smoothing import moving_average

_TITLES = {"train": "Training", "eval": "Evaluation"}


def plot_rewards(
    rewards: ArrayLike | Mapping[str, ArrayLike],
    ma_rewards: ArrayLike | None = None,
    *arguments: Any,
    **options: Any,
) -> Figure:
    """Draws the rewards and their moving average, saves <tag>_rewards_curve.png, and gives the figure.

    plot_rewards(rewards, ma_rewards, tag="train", env="", algo="", save=True, path=".")
    plot_rewards(rewards, ma_rewards, "train", path)
    plot_rewards(rewards, ma_rewards, plot_cfg, tag="train")  # has env or env_name, algo, save, result_path
    plot_rewards({"one name": rewards, "another": others}, tag="eval", path=path)
    """
    if isinstance(rewards, Mapping):
        curves = {str(name): curve for name, curve in rewards.items()}
        arguments = arguments if ma_rewards is None else (ma_rewards, *arguments)
    else:
        smoothed = moving_average(rewards) if ma_rewards is None else ma_rewards
        curves = {"reward": rewards, "moving average": smoothed}
    if "plot_cfg" in options:
        options = _options_of(options.pop("plot_cfg")) | options
    elif arguments and not isinstance(arguments[0], str):
        plot_cfg, arguments = arguments[0], arguments[1:]
        options = _options_of(plot_cfg) | options
    elif len(arguments) == 2 and "path" not in options and _is_folder(arguments[-1], options):
        arguments, options = arguments[:1], options | {"path": arguments[-1]}
    return _plot_curves(curves, not isinstance(rewards, Mapping), *arguments, **options)


def _options_of(plot_cfg: Any) -> dict[str, Any]:
    def first(*names: str, default: Any) -> Any:
        fields = (
            plot_cfg
            if isinstance(plot_cfg, Mapping)
            else {name: getattr(plot_cfg, name, None) for name in names}
        )
        return next((fields[name] for name in names if fields.get(name) is not None), default)

    return {
        "env": first("env_name", "env", default=""),
        "algo": first("algo", "algo_name", default=""),
        "save": first("save", "save_fig", default=True),
        "path": first("result_path", default="."),
    }


def _is_folder(fourth: Any, options: Mapping[str, Any]) -> bool:
    """The fourth argument is the folder in one form and the environment in another."""
    import gymnasium as gym

    if isinstance(fourth, os.PathLike) or "env" in options:
        return True
    looks_like_id = fourth in gym.registry or re.fullmatch(r"\w+-v\d+", fourth)
    return Path(fourth).is_dir() if looks_like_id else "algo" not in options


def _plot_curves(
    curves: Mapping[str, ArrayLike],
    first_is_raw: bool,
    /,
    tag: str = "train",
    env: str = "",
    algo: str = "",
    save: bool = True,
    path: str | Path = ".",
) -> Figure:
    with style():
        figure = new_figure(7, 4.2)
        axes = figure.subplots()
        lines = []
        for index, curve in enumerate(curves.values()):
            values = np.asarray(curve, dtype=float).ravel()
            colour = COLOURS[0 if first_is_raw else index % len(COLOURS)]
            faint = first_is_raw and index == 0
            lines.append(_line(axes, np.arange(1, len(values) + 1), values, colour, faint))
        title = _TITLES.get(tag, tag) + f" of {algo}" * bool(algo) + f" on {env}" * bool(env)
        axes.set(xlabel="episode", ylabel="reward")
        axes.set_title(textwrap.fill(title, 64))
        figure.legend(
            lines, list(curves), loc="outside lower center", ncols=min(len(lines), 3) or 1, frameon=False
        )
    if save:
        save_figure(figure, path, f"{safe_name(tag)}_rewards_curve.png")
    return figure


def plot_losses(
    losses: ArrayLike | Mapping[str, ArrayLike], algo: str = "", path: str | Path = ".", save: bool = True
) -> Figure:
    """Draws one list of losses, or a panel for each of a dict of them, as losses_curve.png."""
    named = losses if isinstance(losses, Mapping) else {"loss": losses}
    values: dict[str, Any] = {name: [_number(loss) for loss in curve] for name, curve in named.items()}  # type: ignore[union-attr]
    panels = {name: (np.arange(1, len(curve) + 1), np.array(curve)) for name, curve in values.items()}
    figure = _plot_panels(panels, "update", "Losses" + f" of {algo}" * bool(algo))
    if save:
        save_figure(figure, path, "losses_curve.png")
    return figure


def _number(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _plot_panels(panels: Mapping[str, tuple[np.ndarray, np.ndarray]], x_label: str, title: str) -> Any:
    columns = max(1, min(len(panels), 2 if len(panels) == 4 else 3))
    rows = max(1, math.ceil(len(panels) / columns))
    with style():
        figure = new_figure(max(6, 3.8 * columns), 2.8 * rows + 0.4)
        figure.suptitle(textwrap.fill(title, 64))
        for index, (name, (x, y)) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, index)
            _line(axes, x, y, COLOURS[0], faint=False)
            axes.set(xlabel=x_label, ylabel=name)
    return figure


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, faint: bool) -> Any:
    look: dict[str, Any] = {
        "color": colour,
        "alpha": 0.3 if faint else 1.0,
        "linewidth": 1.0 if faint else 1.8,
    }
    if len(y) == 0:
        return axes.plot([], [], **look)[0]
    look["marker"] = "o" if len(y) <= 30 else None  # A line through one point would not show.
    axes.plot(x, y, markeredgecolor="white", markeredgewidth=0.75, **look)
    count_along(axes.xaxis, 6)
    return axes.lines[-1]
