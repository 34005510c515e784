"""All that a comparison says, before any of it is drawn or printed."""

from dataclasses import dataclass
from pathlib import Path

from common.errors import UsageError
from common.runner import Run, reference_runs, without_absolute_paths

from .._results.finding import find_traces
from .._results.grouping import Panel, make_panels
from .._results.headings import listed
from .._results.trace import X_COLUMNS, Trace, View
from .columns import check_named_columns, describe_columns
from .scores import Row, make_row


@dataclass(frozen=True)
class Study:
    panels: list[Panel]
    tables: list[list[Row]]  # For each panel, a row for each group.
    view: View
    x: str
    legend: list[str]  # What the scores mean.
    notes: list[str]


def make_study(
    items: list[Run | str | Path], view: View, x: str | None, model: str, reference: bool
) -> Study:
    notes: list[str] = []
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
        [make_row(panel, group, model, any(logs) and not all(logs), view) for group in panel.groups]
        for panel in panels
    ]
    legend = [without_absolute_paths(line, roots) for line in _legend(traces, model)]
    return Study(panels, tables, view, x, legend, notes)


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
