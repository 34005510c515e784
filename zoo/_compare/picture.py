"""The comparison's picture: a panel for each environment."""

import re
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from common.errors import UsageError
from common.runner import COLOURS, Picture, count_along, new_figure, style

from .._results.grouping import Group, Panel
from .._results.statistics import FEWEST_SEEDS, ROUGH_BELOW
from .._results.trace import X_COLUMNS, View
from .curves import Chart, charts

_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MOST_IN_LEGEND = 60
_SHORTEST_SIDE, _LONGEST_SIDE = 2, 40
_NARROW = 7  # Inches. A narrower figure has its legend inside.


@dataclass(frozen=True)
class Look:
    size: tuple[float, float] | None = None  # In inches.
    title: str | None = None  # In place of the environment's name.
    plain: bool = False  # Only the groups' curves and bands, for a paper whose caption says the rest.

    @property
    def is_narrow(self) -> bool:
        return self.size is not None and self.size[0] < _NARROW


def read_size(size: Any) -> tuple[float, float] | None:
    if size is None:
        return None
    try:
        width, height = map(float, re.split("[xX×]", size) if isinstance(size, str) else size)
    except (TypeError, ValueError):
        width = height = 0
    if not all(_SHORTEST_SIDE <= side <= _LONGEST_SIDE for side in (width, height)):
        raise UsageError(
            f"--size takes a width and a height in inches, from {_SHORTEST_SIDE} to {_LONGEST_SIDE}, "
            f"such as 6x4, and not {size!r:.80}."
        )
    return width, height


def draw(panels: list[Panel], x: str, view: View, look: Look) -> Picture:
    every = [chart for panel in panels for chart in charts(panel, x, view)]
    groups = [group for chart in every for group in chart.panel.groups]
    lines = [
        sum(_wrapped(group.label).count("\n") + 1.5 for group in chart.panel.groups[:_MOST_IN_LEGEND])
        for chart in every
    ]
    heights = [max(3.8, 0.19 * count + 1.4) for count in lines]
    width, height = look.size or (7 if look.plain else 10, min(sum(heights) + 0.3, 500))
    with style(), rc_context({"font.size": 8} if min(width / 4.5, height / 3) < 1 else {}):
        figure = new_figure(width, height)
        column = figure.subplots(len(every), 1, squeeze=False, height_ratios=heights)[:, 0]
        for axes, chart in zip(column, every, strict=True):
            _draw_chart(axes, chart, look)
            title = chart.panel.title if look.title is None or len(every) > 1 else look.title
            axes.set_title(textwrap.fill(title, min(70, int(10 * width))))
        if look.title and len(every) > 1:
            figure.suptitle(textwrap.fill(look.title, int(9 * width)))
        if not look.plain and any(len(group.traces) > 1 for group in groups):
            banded = any(len(group.complete) >= FEWEST_SEEDS for group in groups)
            band = "Band: 95% bootstrap interval." if banded else f"No band under {FEWEST_SEEDS} seeds."
            key = f"Bold: interquartile mean over seeds. Faint: single runs. {band}"
            figure.supxlabel(textwrap.fill(key, int(14 * width)), fontsize="small", color="#555555")
    return figure


def draw_group(panel: Panel, group: Group, x: str, view: View) -> Picture:
    """One group alone, small and without a legend."""
    with style():
        figure = new_figure(4.6, 3.3)
        axes = figure.subplots()
        place = next(number for number, each in enumerate(panel.groups) if each is group)
        (chart,) = charts(replace(panel, groups=[group]), x, view)
        _draw_chart(axes, chart, Look(), place)
        axes.legend([], [], frameon=False)
    return figure


def _draw_chart(axes: Axes, chart: Chart, look: Look, first_colour: int = 0) -> None:
    handles, labels, settled = [], [], []
    for index, group in enumerate(chart.panel.groups, first_colour):
        colour, dashes = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
        curve = chart.curve(group)
        line: dict[str, Any] = {
            "color": colour,
            "linestyle": dashes if group.complete else ":",
            "linewidth": 1.5 if look.is_narrow else 2,
        }
        marker = "o" if len(curve.x) <= 25 else None  # A line through one point would not show.
        handles += axes.plot(curve.x, curve.middle, marker=marker, markersize=4, zorder=3, **line)
        settled += curve.values[:, len(curve.x) // 4 :].ravel().tolist()
        labels.append(_wrapped(group.label) if look.plain else _legend_text(group, bool(len(curve.x))))
        if curve.band is not None:
            axes.fill_between(curve.x, *curve.band, color=colour, alpha=0.2, linewidth=0, zorder=2)
        if not look.plain:
            _draw_single_runs(axes, group, chart.x, colour, len(chart.panel.traces))
    if len(handles) > _MOST_IN_LEGEND:
        labels[_MOST_IN_LEGEND - 1 :] = [f"and {len(handles) - _MOST_IN_LEGEND + 1} more: see the table"]
        handles[_MOST_IN_LEGEND - 1 :] = axes.plot([], [], linestyle="none")

    if chart.level:
        name, level = chart.level
        handles.append(axes.axhline(level, color="#444444", linestyle=(0, (4, 3)), linewidth=1, zorder=4))
        labels.append(f"{name} ({level:.4g})")
        settled += [level] if settled else []
    axes.set(xlabel=chart.x_label, ylabel=textwrap.fill(chart.y_label, 40))
    axes.set_xlim(left=0)
    if settled and not chart.view.y:
        _zoom_in(axes, min(settled), max(settled))
    if chart.x != "seconds":
        count_along(axes.xaxis, 5 if look.is_narrow else 8)
    if look.plain or look.is_narrow:
        axes.legend(handles, labels, loc="best", fontsize="small").set_in_layout(False)
    else:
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
