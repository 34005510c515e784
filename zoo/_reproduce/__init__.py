"""`zoo reproduce`: redraws a published figure with our agents, and prints our numbers beside the source's."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from common.errors import UsageError
from common.runner import did_you_mean

from .figures import FIGURES

if TYPE_CHECKING:
    from .result import Result


def make(name: str, effort: float = 1.0) -> "Result":
    """An effort below 1 means fewer seeds and steps."""
    from common.runner import style

    module, function = FIGURES[name].maker.split(".")
    with style():
        result = getattr(importlib.import_module(f"{__name__}.{module}"), function)(effort)
        for axis in (each for axes in result.figure.axes for each in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() == "log":  # Its own labels are formulas, which our style shows as text.
                axis.set_major_formatter("{x:,.10g}")
                axis.set_minor_formatter("")
        result.figure.suptitle(FIGURES[name].title, fontsize=11)
    return result


def _find(name: str) -> str:
    """By its name, or by its number in the book."""
    found = [key for key, figure in FIGURES.items() if name in (key, figure.number)]
    if len(found) > 1:
        raise UsageError(f"Both a figure and an example have the number {name}. Choose {' or '.join(found)}.")
    if not found:
        raise UsageError(f"There is no figure {name}. {did_you_mean(name, FIGURES)}")
    return found[0]


def reproduce(name: str | None, out: Path) -> None:
    if name is None:
        print(*(f"{key:<21}{figure.title}" for key, figure in FIGURES.items()), sep="\n")
        return
    name = _find(name)
    if not (place := next(each for each in (out, *out.parents) if each.exists())).is_dir():
        raise UsageError(f"--out must name a folder, and {place} is a file.")
    print(FIGURES[name].title, flush=True)
    result = make(name)
    print(f"\n{result.text}")  # First, so that a failure to write does not lose the numbers.
    try:
        out.mkdir(parents=True, exist_ok=True)
        result.figure.savefig(out / f"{name}.png")
        (out / f"{name}.txt").write_text(f"{FIGURES[name].title}\n\n{result.text}\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write into {out}: {error.strerror}.") from None
    print(f"\nPicture: {out / name}.png")
