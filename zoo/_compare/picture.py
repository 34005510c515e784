"""The comparison's picture: a panel for each environment, with its legend beside it."""

import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import EngFormatter, MaxNLocator

from common.runner import COLOURS, Picture, new_figure, style

from .._results.grouping import Group, Panel
from .._results.statistics import FEWEST_SEEDS, ROUGH_BELOW, held, interval, iqm
from .._results.trace import X_COLUMNS, View

_GRID = 300
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_X_LABELS = {"steps": "environment steps", "episodes": "episodes", "seconds": "seconds of training"}
_Y_LABELS = {"train": "reward in training (smoothed)", "eval": "reward in evaluation"}
_MOST_IN_LEGEND = 60


def group_curve(group: Group, x: str) -> tuple[np.ndarray, np.ndarray]:
    """A grid over the stretch that all the group's runs cover, and each run's value along it."""
    curves = [trace.curve for trace in group.complete or group.traces if trace.curve]
    if not curves:
        return np.zeros(0), np.zeros((0, 0))
    column = X_COLUMNS[x]
    start = max(curve[column][0] for curve in curves)
    end = max(start, min(curve[column][-1] for curve in curves))
    grid = np.unique(np.concatenate([curve[column] for curve in curves]).clip(start, end))
    if len(grid) > _GRID:
        grid = np.linspace(start, end, _GRID)
    return grid, np.array([curve["y"][held(curve[column], grid)] for curve in curves])


def evaluation_curve(group: Group, x: str) -> tuple[np.ndarray, np.ndarray]:
    """A group's runs evaluate at about the same steps, so over steps their n-th evaluations are pooled."""
    curves = [trace.curve for trace in group.complete or group.traces if trace.curve]
    if x != "steps" or len({len(curve["y"]) for curve in curves}) != 1:
        return group_curve(group, x)
    return np.max([curve["step"] for curve in curves], axis=0), np.array([curve["y"] for curve in curves])


def draw(panels: list[Panel], x: str, view: View) -> Picture:
    panels = [part for panel in panels for part in _by_clock(panel)]
    lines = [
        sum(_wrapped(group.label).count("\n") + 1.5 for group in panel.groups[:_MOST_IN_LEGEND])
        for panel in panels
    ]
    heights = [max(3.8, 0.19 * count + 1.4) for count in lines]
    with style():
        figure = new_figure(10, min(sum(heights) + 0.3, 500))
        column = figure.subplots(len(panels), 1, squeeze=False, height_ratios=heights)[:, 0]
        for axes, panel in zip(column, panels, strict=True):
            _draw_panel(axes, panel, x, view)
        if any(len(group.traces) > 1 for panel in panels for group in panel.groups):
            banded = any(len(group.complete) >= FEWEST_SEEDS for panel in panels for group in panel.groups)
            band = " Band: 95% bootstrap interval." if banded else f" No band under {FEWEST_SEEDS} seeds."
            figure.supxlabel(
                f"Bold: interquartile mean over seeds. Faint: single runs.{band}", fontsize=9, color="#555555"
            )
    return figure


def draw_group(panel: Panel, group: Group, x: str, view: View) -> Picture:
    """One group alone, small and without a legend."""
    with style():
        figure = new_figure(4.6, 3.3)
        axes = figure.subplots()
        place = next(number for number, each in enumerate(panel.groups) if each is group)
        _draw_panel(axes, replace(panel, title="", groups=[group]), x, view, place)
        axes.legend([], [], frameon=False)
    return figure


def _by_clock(panel: Panel) -> list[Panel]:
    """Updates and environment steps cannot share an axis."""
    clocks = sorted({group.traces[0].clock for group in panel.groups})
    return [
        replace(panel, groups=[group for group in panel.groups if group.traces[0].clock == clock])
        for clock in clocks
    ]


def _draw_panel(axes: Axes, panel: Panel, x: str, view: View, first_colour: int = 0) -> None:
    x_label = _X_LABELS[x]
    if panel.groups[0].traces[0].clock == "updates":  # Such a run plays no training episodes.
        view = view if view.y else replace(view, metric="eval")
        x, x_label = (x, x_label) if x == "seconds" else ("steps", "updates")
    handles, labels, settled = [], [], []
    for index, group in enumerate(panel.groups, first_colour):
        colour, dashes = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
        grid, values = (evaluation_curve if view.metric == "eval" else group_curve)(group, x)
        look: dict[str, Any] = {
            "color": colour,
            "linestyle": dashes if group.complete else ":",
            "linewidth": 2,
        }
        marker = "o" if len(grid) <= 25 else None  # A line through one point would not show.
        middle = iqm(values) if len(grid) else grid
        handles += axes.plot(grid, middle, marker=marker, markersize=4, zorder=3, **look)
        settled += values[:, len(grid) // 4 :].ravel().tolist()
        labels.append(_legend_text(group, bool(len(grid))))
        if len(values) >= FEWEST_SEEDS and group.complete:
            low, high = interval(values)
            axes.fill_between(grid, low, high, color=colour, alpha=0.2, linewidth=0, zorder=2)
        _draw_single_runs(axes, group, x, colour, len(panel.traces))
    if len(handles) > _MOST_IN_LEGEND:
        labels[_MOST_IN_LEGEND - 1 :] = [f"and {len(handles) - _MOST_IN_LEGEND + 1} more: see the table"]
        handles[_MOST_IN_LEGEND - 1 :] = axes.plot([], [], linestyle="none")

    level, name = (
        (panel.threshold, "threshold") if panel.optimum is None else (panel.optimum, "exact optimum")
    )
    if level is not None and not view.y:
        handles.append(axes.axhline(level, color="#444444", linestyle=(0, (4, 3)), linewidth=1, zorder=4))
        labels.append(f"{name} ({level:.4g})")
    y_label = _Y_LABELS[view.metric]
    if view.y:
        y_label = textwrap.fill(f"{view.y} (smoothed)" if view.window else view.y, 40)
    axes.set(xlabel=x_label, ylabel=y_label, title=textwrap.fill(panel.title, 70))
    axes.set_xlim(left=0)
    if settled and not view.y:
        _zoom_in(axes, min(settled), max(settled if level is None else [*settled, level]))
    if x != "seconds":
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)


def _zoom_in(axes: Axes, low: float, high: float) -> None:
    """Cuts off very low first rewards. They would flatten the rest, which is between `low` and `high`."""
    span = high - low
    if span > 0 and axes.get_ylim()[0] < high - 8 * span and low < 0:
        axes.set_ylim(high - 3 * span, high + 0.15 * span)
        axes.set_ylabel(f"{axes.get_ylabel()}\nthe start lies below the axis")


def _draw_single_runs(axes: Axes, group: Group, x: str, colour: str, crowd: int) -> None:
    traces = [trace for trace in group.traces if trace.curve]
    if len(traces) < 2:
        return
    segments = [np.column_stack([trace.curve[X_COLUMNS[x]], trace.curve["y"]]) for trace in traces]
    dashes = ["-" if trace.status in ("finished", "log") else ":" for trace in traces]
    alpha = float(np.clip(8 / crowd, 0.05, 0.22))
    lines = LineCollection(segments, colors=colour, linestyles=dashes, linewidths=0.8, alpha=alpha, zorder=1)
    lines.set_rasterized(crowd > 200)
    # With enough seeds the band sets the axis, so that one outlier does not flatten the picture.
    axes.add_collection(lines, autolim=len(group.complete) < FEWEST_SEEDS)
    axes.update_datalim([(max(segment[-1, 0] for segment in segments), 0)], updatey=False)


def _legend_text(group: Group, has_curve: bool) -> str:
    count, statuses = len(group.complete), [trace.status for trace in group.traces]
    parts = [f"{count} run{'' if count == 1 else 's'}"] if count else []
    if FEWEST_SEEDS <= count < ROUGH_BELOW:
        parts.append("rough band")
    parts += [
        f"{statuses.count(status)} {status}" for status in ("unfinished", "failed") if status in statuses
    ]
    if not has_curve:
        parts.append("no curve")
    label, remark = _wrapped(group.label), f"({', '.join(parts)})"
    return label + (" " if len(label.rpartition("\n")[2] + remark) < 36 else "\n") + remark


def _wrapped(label: str) -> str:
    return textwrap.fill(label, 36, max_lines=6, placeholder=" …")
