"""A comparison as one HTML page. It needs no other file and no network, and has no script."""

import io
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from common.errors import UsageError
from common.runner import Picture, Stream, clip_of, derive, embedded, open_run, render_page, rendering_env

from .._diagnose import diagnose
from .._results.grouping import Group, Panel, differing_settings
from .._results.trace import Trace, View
from .picture import Look, draw, draw_group
from .scores import Row, best_first, remarks, table_cells
from .study import Study

_MOST_GROUPS = 24  # Those that get a section of their own, in each panel.
_MOST_DIAGNOSED = 10
_PATIENCE = 30  # Seconds for one episode.


@dataclass(frozen=True)
class _Exhibit:
    caption: str
    image: str = ""
    text: str = ""


def make_page(study: Study, look: Look) -> str:
    parts = [
        _panel(panel, rows, study.x, study.view, replace(look, title=None))
        for panel, rows in zip(study.panels, study.tables, strict=True)
    ]
    notes = [*study.legend, *study.notes]
    return render_page(Path(__file__).with_name("page.html"), title=look.title, panels=parts, notes=notes)


def _panel(panel: Panel, rows: list[Row], x: str, view: View, look: Look) -> dict[str, Any]:
    groups = {id(row): group for row, group in zip(rows, panel.groups, strict=True)}
    return {
        "title": panel.title,
        "curves": _png(draw([panel], x, view, look)),
        "scores": table_cells(panel, rows),
        "remarks": remarks(panel, rows),
        "settings": differing_settings(panel),
        "groups": [_group(panel, groups[id(row)], row, x, view) for row in best_first(rows)[:_MOST_GROUPS]],
    }


def _group(panel: Panel, group: Group, row: Row, x: str, view: View) -> dict[str, Any]:
    runs = [trace for trace in group.traces if _has_folder(trace)]
    return {
        "label": row.label,
        "curve": _png(draw_group(panel, group, x, view)),
        "rollout": _rollout(runs),
        "diagnosis": _diagnosis(runs[:_MOST_DIAGNOSED]),
    }


def _has_folder(trace: Trace) -> bool:
    stored = trace.status != "log" and not trace.record.get("reference")
    return stored and Path(trace.place, "config.json").is_file()


def _diagnosis(runs: list[Trace]) -> _Exhibit:
    """That of a run with the commonest first finding."""
    try:
        found = [diagnose(trace.place) for trace in runs]
    except UsageError as error:
        return _Exhibit(f"No diagnosis: {error}")
    if not found:
        return _Exhibit("No diagnosis: that needs a whole run folder.")
    kinds = [each.findings[0].name if each.findings else "" for each in found]
    kind, count = Counter(kinds).most_common(1)[0]
    faults = sum(not each.passed for each in found)
    summary = f"Diagnosis: {faults} of {len(found)} examined runs have a fault."
    if len(found) > 1:
        summary += f" This report is typical of {count} of them."
    return _Exhibit(summary, text=str(found[kinds.index(kind)]))


def _rollout(runs: list[Trace]) -> _Exhibit:
    """An episode of the run with the median score."""
    finished = sorted(
        (trace for trace in runs if trace.summary), key=lambda trace: trace.summary["eval_mean"]
    )
    if not finished:
        return _Exhibit("No rollout: that needs a finished run with its model.")
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = open_run(finished[len(finished) // 2].place, "watch")
            seed = stored.request.config.seed
            with rendering_env(stored.request) as env:
                agent = stored.agent(env)
                if (lines := stored.request.kind.transcript(env, agent, 3)) is not None:
                    return _Exhibit(f"Seed {seed}, the median run.", text="\n".join(lines))
                clip = clip_of(env, agent, derive(seed, Stream.FINAL), _PATIENCE)
    except Exception as error:  # The page is worth having without it.
        return _Exhibit(f"No rollout: {error}")
    return _Exhibit(f"Seed {seed}, the median run: {clip.caption}.", embedded(clip.gif, "gif"))


def _png(figure: Picture) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return embedded(content.getvalue(), "png")
