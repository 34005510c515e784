"""losses_curve.png and diagnostics.png. Each logged number is in one, and is a curve only if it varies."""

import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from common._messages import number_text

from ..folder.tables import column
from .figures import COLOURS, count_along, fixed_figure, save_figure, style

# Each diagnostic's title, and the logged names that it shows. `grad_norm` stands for `actor_grad_norm` too.
_DIAGNOSTICS = {
    "value and the return that followed": ("value", "discounted_return"),
    "gradient norm": ("grad_norm",),
    "explained variance": ("explained_variance",),
    "entropy": ("entropy",),
    "approximate KL": ("approx_kl",),
    "clip fraction": ("clip_fraction",),
    "share of actions at their bounds": ("actions_at_bounds",),
}
_NOT_DRAWN = (
    "step",
    "reward_min",
    "reward_max",
    "observation_scale",
    "action_size",
    "weight_scale",
    "updates",
    "history_gain",
    "reward_scale",
)
_SCHEDULES = ("epsilon", "lr")  # A linear one should look so.
Panels = dict[str, dict[str, np.ndarray]]  # For each title, the steps and numbers of each name.


def plot_logged(rows: list[dict[str, float]], title: str, path: Path, axis: str) -> None:
    losses: Panels = {}
    diagnostics: Panels = {panel: {} for panel in _DIAGNOSTICS}
    for name in dict.fromkeys(name for row in rows for name in row if name not in _NOT_DRAWN):
        kind = "grad_norm" if name.endswith("grad_norm") else name
        if panel := next((panel for panel, kinds in _DIAGNOSTICS.items() if kind in kinds), None):
            diagnostics[panel][name] = column(rows, name)
        else:
            losses[name] = {name: column(rows, name)}
    end = rows[-1]["step"] if rows else 1
    _draw(losses, f"Logged by {title}", axis, end, path / "losses_curve.png")
    _draw(diagnostics, f"Diagnostics of {title}", axis, end, path / "diagnostics.png")


def worth_drawing(panels: Panels) -> tuple[Panels, list[str]]:
    """The curves that vary and repeat no other, and what is to be said of the rest."""
    kept: Panels = {}
    remarks = []
    for title, curves in panels.items():
        for name, curve in curves.items():
            drawn = (pair for each in kept.values() for pair in each.items())
            if np.ptp(curve[1]) <= 1e-9 * abs(curve[1]).max():
                remarks.append(f"{name} = {number_text(curve[1, 0])}")
            elif twin := next((other for other, its in drawn if np.array_equal(its, curve)), None):
                remarks.append(f"{name} = {twin}")
            else:
                kept.setdefault(title, {})[name] = curve
    return kept, remarks


def _draw(panels: Panels, title: str, axis: str, end: float, file: Path) -> None:
    panels, remarks = worth_drawing(panels)
    columns = max(1, len(panels) if len(panels) <= 3 else min(4, math.ceil(len(panels) / 2)))
    rows, width = math.ceil(len(panels) / columns), max(6.5, 3.6 * columns)
    note = f"Not drawn: {', '.join(remarks)}" if remarks else "" if panels else "There is nothing to draw."
    note_lines = textwrap.wrap(note, int(12 * width))
    below = 0.15 + 0.17 * len(note_lines)
    height = 2.6 * rows + 0.75 + below
    with style():
        figure = fixed_figure(
            width, height, left=0.75, right=0.2, bottom=(below + 0.45) * bool(rows), top=0.8
        )
        figure.suptitle(textwrap.shorten(title, int(10 * width)), y=1 - 0.15 / height)
        figure.text(0.5, 0.1 / height, "\n".join(note_lines), ha="center", fontsize=9, color="#555555")
        for index, (panel, curves) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, index)
            _draw_panel(axes, panel, curves, end)
            if index > len(panels) - columns:
                axes.set_xlabel(axis)
    save_figure(figure, file.parent, file.name)


def _draw_panel(axes: Axes, title: str, curves: dict[str, np.ndarray], end: float) -> None:
    lines = []
    for number, (x, y) in enumerate(curves.values()):
        lines += axes.plot(x, y, color=COLOURS[number % len(COLOURS)], marker="." if len(x) <= 30 else "")
    if len(curves) > 1:
        axes.legend(lines, list(curves), fontsize="small")
    elif title.startswith("value and"):  # The other one is constant.
        title = next(iter(curves)).replace("_", " ")
    numbers = np.concatenate([y for _, y in curves.values()])
    has_peak = numbers.min() > 0 and numbers.max() > 30 * np.median(numbers)  # It would flatten the rest.
    if has_peak and title not in _SCHEDULES:
        axes.set_yscale("log")
        axes.minorticks_off()
    axes.yaxis.set_major_formatter(lambda y, _: number_text(y))
    axes.set_title(title, fontsize="medium", y=1)
    axes.set_xlim(0, 1.03 * end)
    count_along(axes.xaxis, 4)
