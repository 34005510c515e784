"""diagnostics.png: the numbers that say how learning went."""

import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..folder.tables import column
from .figures import COLOURS, Picture, save_figure, style

# Each panel's title, and the logged names that it shows. `grad_norm` stands for `actor_grad_norm` too.
_PANELS = {
    "value and the return that followed": ("value", "discounted_return"),
    "TD error": ("td_error",),
    "gradient norm": ("grad_norm",),
    "explained variance": ("explained_variance",),
    "entropy": ("entropy",),
    "approximate KL": ("approx_kl",),
    "clip fraction": ("clip_fraction",),
    "share of actions at their bounds": ("actions_at_bounds",),
}
_NOT_DRAWN = (
    "reward_min",
    "reward_max",
    "observation_scale",
    "action_size",
    "weight_scale",
    "updates",
    "history_gain",
    "reward_scale",
)
# These are left out of losses_curve.png.
_ONLY_DIAGNOSTIC = {*_NOT_DRAWN, *(name for names in _PANELS.values() for name in names)} - {
    "td_error",
    "entropy",
}


def without_diagnostics(rows: list[dict[str, float]]) -> list[dict[str, float]]:
    return [{name: x for name, x in row.items() if _kind(name) not in _ONLY_DIAGNOSTIC} for row in rows]


def _kind(name: str) -> str:
    return "grad_norm" if name.endswith("grad_norm") else name


def plot_diagnostics(
    rows: list[dict[str, float]], title: str, path: Path, axis: str = "environment steps"
) -> None:
    names = dict.fromkeys(name for row in rows for name in row)
    shown = {panel: [name for name in names if _kind(name) in kinds] for panel, kinds in _PANELS.items()}
    panels = {panel: curves for panel, curves in shown.items() if curves}
    columns = max(1, len(panels) if len(panels) <= 3 else min(4, math.ceil(len(panels) / 2)))
    lines = max(1, math.ceil(len(panels) / columns))
    width, height = max(6, 3.6 * columns), 2.7 * lines + 0.9
    with style():
        # A fixed layout draws in half the time of a constrained one.
        figure = Picture(figsize=(width, height), dpi=100, layout="none")  # type: ignore[arg-type]
        figure.subplots_adjust(0.7 / width, 0.7 / height, 1 - 0.2 / width, 1 - 0.9 / height, 0.3, 0.4)
        figure.suptitle(textwrap.fill(f"Diagnostics of {title}" + ": none" * (not panels), 64))
        figure.supxlabel(axis * bool(panels), fontsize="medium")
        for index, (panel, curves) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(lines, columns, index)
            drawn = []
            for number, name in enumerate(curves):
                x, y = column(rows, name)
                drawn += axes.plot(x, y, color=COLOURS[number % len(COLOURS)], marker="." * (len(x) <= 30))
            if len(curves) > 1:
                axes.legend(drawn, curves, fontsize="small")
            if panel == "gradient norm" and np.ptp(np.log10(np.maximum(axes.dataLim.intervaly, 1e-12))) > 2:
                axes.set_yscale("log")
                axes.minorticks_off()
            axes.yaxis.set_major_formatter("{x:z.4g}")
            axes.set_title(panel, fontsize="medium", y=1)
            axes.set_xlim(0, 1.03 * rows[-1]["step"])
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    save_figure(figure, path, "diagnostics.png")
