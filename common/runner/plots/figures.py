"""Figures that need no screen, leave pyplot's state alone, and keep users' text as text."""

import functools
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from common._messages import warn

# Okabe and Ito's colours, which stay distinct with each common kind of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_WIDE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei")


class Picture(Figure):
    """A matplotlib Figure that a notebook shows, whether or not pyplot is in use."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with style(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            super().savefig(*arguments, **options)
        for warning in caught:
            if "missing from" in str(warning.message):
                _warn_of_missing_font()
            else:
                warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)

    def _repr_png_(self) -> bytes:
        data = io.BytesIO()
        self.savefig(data, format="png")
        return data.getvalue()


@functools.cache  # Once is enough.
def _warn_of_missing_font() -> None:
    warn(
        "No installed font has all the characters of a title, so some show as boxes. Noto Sans CJK has most."
    )


@contextmanager
def style() -> Iterator[None]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    settings: Any = {
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.edgecolor": "#bbbbbb",
        "xtick.bottom": False,
        "ytick.left": False,
        "font.family": ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)],
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "axes.formatter.useoffset": False,
        "grid.color": "#e4e4e4",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "agg.path.chunksize": 10_000,
    }
    with mpl.rc_context(settings):
        yield


def new_figure(width: float, height: float) -> Picture:
    return Picture(figsize=(width, height), dpi=110, layout="constrained")


def fixed_figure(width: float, height: float, **margins: float) -> Picture:
    """With these margins in inches. It draws in half the time of `new_figure`, which finds its own."""
    figure = Picture(figsize=(width, height), dpi=110, layout="none")  # type: ignore[arg-type]
    left, right, bottom, top = (margins[side] for side in ("left", "right", "bottom", "top"))
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, 0.3, 0.4)
    return figure


def count_along(axis: Axis, most_ticks: int) -> None:
    """For an axis of steps or episodes: whole numbers, written as 20k."""
    axis.set_major_locator(MaxNLocator(most_ticks, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(EngFormatter(sep=""))


def save_figure(figure: Picture, folder: str | Path, name: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    figure.savefig(Path(folder) / name)
