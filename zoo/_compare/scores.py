"""The table of scores, and whether there are enough seeds to rank the groups."""

from dataclasses import dataclass

import numpy as np

from common.runner import algorithm_behind, number_text, table_lines

from .._results.grouping import Group, Panel
from .._results.statistics import FEWEST_SEEDS, ROUGH_BELOW, difference_interval, interval, iqm
from .._results.trace import View
from .speed import arrivals_of, goal_of, sooner


@dataclass(frozen=True)
class Row:
    """One group's line of the table. The scores are None where no run finished."""

    label: str
    env: str
    runs: int  # Those that finished.
    steps: int | None  # Their median.
    score: float | None  # The interquartile mean over the runs.
    low: float | None  # The 95% interval; None under five runs.
    high: float | None
    worst: float | None
    reached: int | None  # How many runs reach the environment's threshold, where it has one.
    success_rate: float | None  # Like the next two, a mean over the runs, where the environment reports it.
    spl: float | None
    stages: dict[str, float]  # The share of episodes that reach each.
    source: str  # "evaluation" or "training log".
    unfinished: int
    failed: int
    scores: tuple[float, ...]
    updates: int | None = None  # Their median, for runs on fixed data. Those have 0 steps.
    steps_to_threshold: int | None = None  # The median of `arrivals`, unless that is never.
    area: float | None = None  # The interquartile mean of `areas`.
    arrivals: tuple[
        float, ...
    ] = ()  # The step at which each run's curve first reaches the goal, or infinity.
    areas: tuple[float, ...] = ()  # Each run's mean reward over its steps.


def make_row(panel: Panel, group: Group, model: str, mixed: bool, view: View) -> Row:
    traces, prefix = group.complete, "last_" if model == "last" else ""
    from_log = group.traces[0].status == "log"
    values = [trace.final_reward if from_log else trace.summary[f"{prefix}eval_mean"] for trace in traces]
    scores = np.array([value for value in values if value is not None])  # With --y a log may lack rewards.
    summaries = [trace.summary for trace in traces]
    stages = [summary[key] for summary in summaries if (key := f"{prefix}stages") in summary]
    steps = [trace.steps for trace in traces or group.traces if trace.steps is not None]
    low, high = interval(scores).tolist() if len(scores) >= FEWEST_SEEDS else (None, None)
    spent = {"steps": 0, group.traces[0].clock: round(np.median(steps)) if steps else None}
    statuses = [trace.status for trace in group.traces]
    label = f"{group.label} (training log)" if from_log and mixed else group.label
    arrivals = [] if view.y else arrivals_of(traces, goal_of(panel))
    arrival = float(np.median(arrivals)) if arrivals else np.inf
    areas = [trace.area for trace in traces if trace.area is not None]
    return Row(
        label=label if traces else f"{label} ({' or '.join(sorted(set(statuses)))})",
        env=panel.title,
        runs=len(traces),
        steps=spent["steps"],
        updates=spent.get("updates"),
        score=float(iqm(scores)) if len(scores) else None,
        low=low,
        high=high,
        worst=float(scores.min()) if len(scores) else None,
        reached=int((scores >= panel.threshold).sum())
        if len(scores) and panel.threshold is not None
        else None,
        success_rate=_mean(summaries, f"{prefix}success_rate"),
        spl=_mean(summaries, f"{prefix}spl"),
        stages={name: _mean(stages, name) or 0.0 for each in stages for name in each},
        source="training log" if from_log else "evaluation",
        unfinished=statuses.count("unfinished"),
        failed=statuses.count("failed"),
        scores=tuple(scores.tolist()),
        steps_to_threshold=round(arrival) if arrival < np.inf else None,
        area=float(iqm(np.array(areas))) if areas else None,
        arrivals=tuple(arrivals),
        areas=tuple(areas),
    )


def _mean(records: list[dict], key: str) -> float | None:
    values = [record[key] for record in records if key in record]
    return float(np.mean(values)) if values else None


def best_first(rows: list[Row]) -> list[Row]:
    """Of two with one score, the one that got there sooner comes first."""
    return sorted(
        rows, key=lambda row: (np.inf if row.score is None else -row.score, row.steps_to_threshold or np.inf)
    )


def _missing_seeds(group: Group, row: Row) -> str:
    """Why the row's score may flatter its group. Empty if every run counts."""
    if row.unfinished or row.failed:
        return f"{row.label} has runs without a score ({_not_counted(row)})"
    if any(trace.unread_sibling for trace in group.traces):
        return f"{row.label} may have a run among those that were left out"
    return ""


def verdict(panel: Panel, rows: list[Row]) -> str:
    scored = [row for row in best_first(rows) if row.score is not None]
    if len(scored) < 2:
        few = scored and scored[0].runs < FEWEST_SEEDS
        return f"Under {FEWEST_SEEDS} seeds there is no interval and no band. Run more seeds." if few else ""
    first, second = scored[:2]
    pair, fewest = f"{first.label} and {second.label}", min(first.runs, second.runs)
    if first.source != second.source:
        return f"{pair} cannot be ranked: one score is from evaluation, the other from a training log."
    gaps = [
        gap
        for group, row in zip(panel.groups, rows, strict=True)
        if (row is first or row is second) and (gap := _missing_seeds(group, row))
    ]
    if gaps:
        return f"{pair} cannot be ranked: {', and '.join(gaps)}. Finish or repeat those runs."
    speed = sooner(first, second, goal_of(panel))
    if fewest < FEWEST_SEEDS:
        doubt = (
            f"Too few seeds to tell {pair} apart: that takes {FEWEST_SEEDS} of each, and one has {fewest}."
        )
        return f"{doubt} {speed}".rstrip()
    better, worse = np.array(first.scores), np.array(second.scores)
    low, high = difference_interval(better, worse)
    rough = f", rough under {ROUGH_BELOW} seeds" if fewest < ROUGH_BELOW else ""
    difference = (
        f"The difference is {number_text(float(iqm(better) - iqm(worse)))} "
        f"(95% interval {number_text(low)} to {number_text(high)}{rough})."
    )
    if low > 0:
        return f"The seeds tell the best two apart: {first.label} is better than {second.label}. {difference}"
    return f"The seeds cannot tell {pair} apart. {difference} {speed}".rstrip()


def table_cells(panel: Panel, rows: list[Row]) -> list[list[str]]:
    """The headings, and then the rows, best first."""
    columns = {
        "label": _label,
        "runs": lambda row: str(row.runs),
        "steps": lambda row: "-" if row.steps is None else f"{row.steps:,}",
        "updates": lambda row: "-" if row.updates is None else f"{row.updates:,}",
        "score": lambda row: number_text(row.score),
        "95% interval": _interval,
        "worst": lambda row: number_text(row.worst),
    }
    if all(row.updates is None for row in rows):
        del columns["updates"]
    if panel.threshold is not None:
        columns[f"reach {panel.threshold:g}"] = lambda row: (
            "-" if row.reached is None else f"{row.reached} of {row.runs}"
        )
    if any(row.steps_to_threshold is not None for row in rows):
        columns[f"steps to {number_text(goal_of(panel))}"] = lambda row: number_text(row.steps_to_threshold)
    if any(row.success_rate is not None for row in rows):
        columns["success"] = lambda row: "-" if row.success_rate is None else f"{row.success_rate:.0%}"
    if any(row.spl is not None for row in rows):
        columns["SPL"] = lambda row: "-" if row.spl is None else f"{row.spl:.2f}"
    if any(row.unfinished or row.failed for row in rows):
        columns["not counted"] = _not_counted
    return [list(columns), *([cell(row) for cell in columns.values()] for row in best_first(rows))]


def remarks(panel: Panel, rows: list[Row]) -> list[str]:
    """What stands under the table."""
    stages = [
        f"{_label(row)} reaches: {', '.join(f'{name} {share:.0%}' for name, share in row.stages.items())}"
        for row in best_first(rows)
        if row.stages
    ]
    return list(filter(None, [*stages, verdict(panel, rows), *_beside_reference(panel, rows)]))


def format_panel(panel: Panel, rows: list[Row]) -> str:
    cells = table_cells(panel, rows)
    lines = table_lines(cells, "<" + ">" * (len(cells[0]) - 1))
    title = panel.title + ("" if panel.optimum is None else f" (exact optimum {number_text(panel.optimum)})")
    return "\n".join([title, *lines, *remarks(panel, rows)])


def _label(row: Row) -> str:
    return " ".join(row.label.split())


def _beside_reference(panel: Panel, rows: list[Row]) -> list[str]:
    """Whether each group's score is normal for its algorithm."""
    records = [group.traces[0].record for group in panel.groups]
    normal = {
        record["algo"]: row.scores
        for record, row in zip(records, rows, strict=True)
        if record.get("reference")
    }
    lines = []
    for group, record, row in zip(panel.groups, records, rows, strict=True):
        scores = None if record.get("reference") else normal.get(algorithm_behind(record))
        if not scores or row.score is None:
            continue
        if gap := _missing_seeds(group, row):
            lines.append(f"{gap}, so it cannot be judged against the reference runs.")
            continue
        place = "below" if row.score < min(scores) else "above" if row.score > max(scores) else "within"
        ends = f"{number_text(min(scores))} to {number_text(max(scores))}"
        lines.append(f"{row.label} scores {place} the range of the {len(scores)} reference runs ({ends}).")
    return lines


def _interval(row: Row) -> str:
    if row.low is None:
        return f"under {FEWEST_SEEDS} seeds"
    ends = f"{number_text(row.low)} to {number_text(row.high)}"
    return f"{ends} (rough)" if row.runs < ROUGH_BELOW else ends


def _not_counted(row: Row) -> str:
    counts = {"unfinished": row.unfinished, "failed": row.failed}
    return ", ".join(f"{count} {status}" for status, count in counts.items() if count)
