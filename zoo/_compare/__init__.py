"""`zoo compare`: reward curves and scores over seeds."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from common.config import Count
from common.errors import UsageError
from common.runner import Picture, Run, convert, without_absolute_paths, write_table, write_text

from .._results.finding import find_traces
from .._results.grouping import make_panels
from .._results.headings import listed
from .._results.reference import reference_runs
from .._results.trace import X_COLUMNS, Trace, View
from .columns import check_named_columns, describe_columns, named_columns
from .picture import draw
from .scores import Row, format_panel, make_row

_CSV_COLUMNS = ("label", "env", "runs", "steps", "score", "low", "high", "unfinished", "failed")
_MOST_NOTES = 20
_OPTIONS = {
    "x": Literal["steps", "episodes", "seconds"],
    "metric": Literal["train", "eval"],
    "model": Literal["last", "kept"],
    "smooth": Count,
    "format": Literal["png", "svg", "pdf", "html"],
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
) -> Comparison:
    """Compares runs, folders of runs and logs, as `zoo compare` does. It writes only when given `out`."""
    check_options(x=x, metric=metric, model=model, smooth=smooth, format=format, y=y)
    view = View(
        metric, None if smooth is None else convert("smooth", Count, smooth), y, named_columns(column)
    )
    notes: list[str] = []
    items = [runs] if isinstance(runs, Run | str | Path) else list(runs)
    traces = find_traces(items, view, notes)
    if reference and (
        folders := reference_runs([trace.record | {"env": trace.env} for trace in traces], notes)
    ):
        traces += find_traces(folders, view, notes)
    check_named_columns(view, traces, notes)
    _check_curves(view, traces, notes)
    x = _choose_x(x, traces, notes)
    panels = make_panels(traces, notes)
    places = [item.path if isinstance(item, Run) else item for item in items]
    roots = [Path(place).expanduser().parent for place in places if place]
    notes = [without_absolute_paths(note, roots) for note in dict.fromkeys(notes)]

    logs = [trace.status == "log" for trace in traces]
    tables = [
        [make_row(panel, group, model, any(logs) and not all(logs)) for group in panel.groups]
        for panel in panels
    ]
    legend = [without_absolute_paths(line, roots) for line in _legend(traces, model)]
    blocks = [format_panel(panel, rows) for panel, rows in zip(panels, tables, strict=True)]

    def report(shown: list[str]) -> str:
        return "\n\n".join([*blocks, "\n".join([*legend, *(f"note: {note}" for note in shown)])])

    shown = notes[:_MOST_NOTES]
    if len(notes) > _MOST_NOTES:
        shown.append(f"and {len(notes) - _MOST_NOTES} more, which comparison.txt lists.")
    comparison = Comparison(draw(panels, x, view), [row for rows in tables for row in rows], report(shown))
    if out is None:
        return comparison
    page = None
    if format == "html":
        from .page import make_page

        page = make_page(panels, tables, x, view, [*legend, *notes])
    return _save(comparison, Path(out).expanduser(), format, report(notes), page)


def check_options(**options: Any) -> None:
    for name, kind in _OPTIONS.items():
        if options[name] is not None:
            convert(name, kind, options[name])
    if options["y"] is not None and (not isinstance(options["y"], str) or not options["y"].strip()):
        raise UsageError("--y takes the name of one logged scalar, such as loss.")
    if options["y"] and options["metric"] == "eval":
        raise UsageError("--y and --metric eval both choose the curve. Give only one of them.")


def _legend(traces: list[Trace], model: str) -> list[str]:
    lines = []
    if any(trace.status != "log" for trace in traces):
        lines.append(f"Score: the interquartile mean over runs of the {model} model's final evaluation.")
    if any(trace.status == "log" and trace.final_reward is not None for trace in traces):
        lines.append(
            "A training log has no final evaluation: its score is the mean of its last tenth of rows."
        )
    return lines + describe_columns(traces)


def _check_curves(view: View, traces: list[Trace], notes: list[str]) -> None:
    lacking = [trace for trace in traces if not trace.curve]
    if view.metric == "eval" and len(lacking) == len(traces):
        raise UsageError("None of these has evaluations during training. Use --metric train.")
    if view.y and len(lacking) == len(traces):
        scalars = list(dict.fromkeys(name for trace in traces for name in trace.scalars))
        choices = f"Choose from: {listed(scalars)}." if scalars else "They logged no other scalars."
        raise UsageError(f"None of these has logged {view.y}. {choices}")
    if view.y and lacking:
        others = f" and {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        notes.append(f"There is no {view.y} to draw for {lacking[0].place}{others}.")


def _choose_x(x: str | None, traces: list[Trace], notes: list[str]) -> str:
    lacking = [trace for trace in traces if trace.curve and X_COLUMNS[x or "steps"] not in trace.curve]
    if lacking and x:
        raise UsageError(f"{lacking[0].place} does not record {x}. Use --x episodes.")
    if lacking:
        notes.append(f"{lacking[0].place} does not record steps, so the x-axis counts episodes.")
    return x or ("episodes" if lacking else "steps")


def _save(comparison: Comparison, out: Path, format: str, text: str, page: str | None) -> Comparison:
    picture = out / f"comparison.{format}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        rows = [{name: getattr(row, name) for name in _CSV_COLUMNS} for row in comparison.rows]
        write_table(out / "comparison.csv", rows, _CSV_COLUMNS)
        write_text(out / "comparison.txt", text + "\n")
        if page is None:
            comparison.figure.savefig(picture)
        else:
            write_text(picture, page)
    except OSError as error:
        raise UsageError(f"Cannot write into {out}: {error.strerror}.") from None
    return dataclasses.replace(comparison, path=picture)
