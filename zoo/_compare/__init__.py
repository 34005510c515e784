"""`zoo compare`: reward curves and scores over seeds."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from common.config import Count
from common.errors import UsageError
from common.runner import Picture, Run, convert, write_table, write_text

from .._results.trace import View
from .columns import named_columns
from .curves import CURVE_COLUMNS, curve_rows
from .picture import Look, draw, read_size
from .scores import Row, format_panel
from .study import Study, make_study

_CSV_COLUMNS = (
    "label",
    "env",
    "runs",
    "steps",
    "score",
    "low",
    "high",
    "unfinished",
    "failed",
    "steps_to_threshold",
    "area",
)
_MOST_NOTES = 20
_PRINT_DPI = 300  # For a figure as small as a paper's.
_OPTIONS = {
    "x": Literal["steps", "episodes", "seconds"],
    "metric": Literal["train", "eval"],
    "model": Literal["last", "kept"],
    "smooth": Count,
    "format": Literal["png", "svg", "pdf", "html"],
    "title": str,
    "plain": bool,
}


@dataclass(frozen=True)
class Comparison:
    figure: Picture  # A matplotlib Figure.
    rows: list[Row] = field(repr=False)
    text: str = field(repr=False)  # The printed table, with its verdicts and notes.
    path: Path | None = None  # The saved picture or page.

    def __repr__(self) -> str:
        return self.text


def compare(
    runs: Run | str | Path | Iterable[Run | str | Path],
    out: str | Path | None = None,
    *,
    x: str | None = None,
    metric: str = "train",
    model: str = "last",
    smooth: int | None = None,
    reference: bool = False,
    format: str = "png",
    y: str | None = None,
    column: Mapping[str, str | None] | Iterable[str] | str | None = None,
    size: str | tuple[float, float] | None = None,
    title: str | None = None,
    plain: bool = False,
) -> Comparison:
    """Compares runs, folders of runs and logs, as `zoo compare` does. It writes only when given `out`."""
    check_options(
        x=x,
        metric=metric,
        model=model,
        smooth=smooth,
        format=format,
        y=y,
        size=size,
        title=title,
        plain=plain,
    )
    view = View(
        metric, None if smooth is None else convert("smooth", Count, smooth), y, named_columns(column)
    )
    look = Look(read_size(size), title, convert("plain", bool, plain))
    study = make_study(
        [runs] if isinstance(runs, Run | str | Path) else list(runs), view, x, model, reference
    )
    blocks = [format_panel(panel, rows) for panel, rows in zip(study.panels, study.tables, strict=True)]

    def report(shown: list[str]) -> str:
        return "\n\n".join([*blocks, "\n".join([*study.legend, *(f"note: {note}" for note in shown)])])

    shown = study.notes[:_MOST_NOTES]
    if len(study.notes) > _MOST_NOTES:
        shown.append(f"and {len(study.notes) - _MOST_NOTES} more, which comparison.txt lists.")
    figure = draw(study.panels, study.x, view, look)
    comparison = Comparison(figure, [row for rows in study.tables for row in rows], report(shown))
    if out is None:
        return comparison
    page = None
    if format == "html":
        from .page import make_page

        page = make_page(study, look)
    return _save(comparison, study, Path(out).expanduser(), format, report(study.notes), page)


def check_options(**options: Any) -> None:
    for name, kind in _OPTIONS.items():
        if options[name] is not None:
            convert(name, kind, options[name])
    read_size(options["size"])
    if options["y"] is not None and (not isinstance(options["y"], str) or not options["y"].strip()):
        raise UsageError("--y takes the name of one logged scalar, such as loss.")
    if options["y"] and options["metric"] == "eval":
        raise UsageError("--y and --metric eval both choose the curve. Give only one of them.")


def _save(
    comparison: Comparison, study: Study, out: Path, format: str, text: str, page: str | None
) -> Comparison:
    picture = out / f"comparison.{format}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        rows = [{name: getattr(row, name) for name in _CSV_COLUMNS} for row in comparison.rows]
        write_table(out / "comparison.csv", rows, _CSV_COLUMNS)
        write_table(out / "curves.csv", list(curve_rows(study.panels, study.x, study.view)), CURVE_COLUMNS)
        write_text(out / "comparison.txt", text + "\n")
        if page is None:
            comparison.figure.savefig(
                picture, dpi=_PRINT_DPI if comparison.figure.get_figwidth() < 8 else "figure"
            )
        else:
            write_text(picture, page)
    except OSError as error:
        raise UsageError(f"Cannot write into {out}: {error.strerror}.") from None
    return dataclasses.replace(comparison, path=picture)
