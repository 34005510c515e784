"""A comparison as one HTML page. It needs no other file and no network, and has no script."""

import base64
import io
import tempfile
import warnings
from collections import Counter
from contextlib import closing, redirect_stdout
from html import escape
from pathlib import Path

from common._messages import without_absolute_paths
from common._plots.figures import Picture
from common._runs.stored import open_run
from common.errors import UsageError

from .._diagnose import diagnose
from .._results.grouping import Group, Panel, differing_settings
from .._results.trace import Trace, View
from .._watch import frames, print_completions, rendering_env, save_gif
from .picture import draw, draw_group
from .scores import Row, best_first, remarks, table_cells

_MOST_GROUPS = 24  # Those that get a section of their own, in each panel.
_MOST_DIAGNOSED = 10
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Comparison</title><style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: auto; padding: 1rem; color: #222;
       background: #fff; overflow-wrap: anywhere }
img { max-width: 100%; height: auto }
.wide { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; overflow-wrap: normal }
th, td { padding: .3rem .7rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #ccc }
tr > :first-child { text-align: left; white-space: normal; min-width: 6rem; overflow-wrap: anywhere }
@media (max-width: 30rem) { th, td { padding: .3rem .4rem; font-size: .85rem } }
section { border-top: 1px solid #ccc }
.beside { display: grid; gap: 1rem; align-items: center;
          grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)) }
figure { margin: 0 } figcaption { color: #555; font-size: .9rem }
pre { white-space: pre-wrap; background: #f5f5f5; padding: .7rem; font-size: .85rem }
</style></head><body><h1>Comparison</h1>"""


def make_page(panels: list[Panel], tables: list[list[Row]], x: str, view: View, notes: list[str]) -> str:
    parts = [_HEAD]
    for panel, rows in zip(panels, tables, strict=True):
        parts += [
            _tag("h2", panel.title),
            _picture(draw([panel], x, view), "The curves of all groups"),
        ]
        parts += [_table(table_cells(panel, rows)), *(_tag("p", line) for line in remarks(panel, rows))]
        if settings := differing_settings(panel):
            parts += [_tag("h3", "The settings that differ"), _table(settings)]
        groups = {id(row): group for row, group in zip(rows, panel.groups, strict=True)}
        parts += [_section(panel, groups[id(row)], row, x, view) for row in best_first(rows)[:_MOST_GROUPS]]
        if len(rows) > _MOST_GROUPS:
            parts.append(_tag("p", f"Only the best {_MOST_GROUPS} groups have a section."))
    return "\n".join([*parts, _tag("h2", "Notes"), *(_tag("p", note) for note in notes), "</body></html>\n"])


def _section(panel: Panel, group: Group, row: Row, x: str, view: View) -> str:
    runs = [trace for trace in group.traces if _has_folder(trace)]
    curve = _picture(draw_group(panel, group, x, view), f"The curve of {row.label}")
    beside = f'<div class="beside"><figure>{curve}</figure><figure>{_rollout(runs)}</figure></div>'
    return f"<section>{_tag('h3', row.label)}{beside}{_diagnosis(runs[:_MOST_DIAGNOSED])}</section>"


def _has_folder(trace: Trace) -> bool:
    stored = trace.status != "log" and not trace.record.get("reference")
    return stored and Path(trace.place, "config.json").is_file()


def _diagnosis(runs: list[Trace]) -> str:
    """That of a run with the commonest first finding."""
    try:
        found = [diagnose(trace.place) for trace in runs]
    except UsageError as error:
        return _tag("p", without_absolute_paths(f"No diagnosis: {error}"))
    if not found:
        return _tag("p", "No diagnosis: that needs a whole run folder.")
    kinds = [each.findings[0].name if each.findings else "" for each in found]
    kind, count = Counter(kinds).most_common(1)[0]
    faults = sum(not each.passed for each in found)
    summary = f"Diagnosis: {faults} of {len(found)} examined runs have a fault."
    summary += f" This report is typical of {count} of them." * (len(found) > 1)
    return _tag("p", summary) + _tag("pre", without_absolute_paths(str(found[kinds.index(kind)])))


def _rollout(runs: list[Trace]) -> str:
    """An episode of the run with the median score."""
    finished = sorted(
        (trace for trace in runs if trace.summary), key=lambda trace: trace.summary["eval_mean"]
    )
    if not finished:
        return _tag("figcaption", "No rollout: that needs a finished run with its model.")
    trace, printed = finished[len(finished) // 2], io.StringIO()
    try:
        with (
            redirect_stdout(printed),
            warnings.catch_warnings(action="ignore"),
            tempfile.TemporaryDirectory() as scratch,
        ):
            stored, gif = open_run(trace.place, "watch"), Path(scratch, "rollout.gif")
            with closing(rendering_env(stored.config)) as env:
                if env.is_text:
                    print_completions(env, stored.agent(env), 3)
                    return _tag("pre", printed.getvalue())
                pictures = frames(env, stored.agent(env), stored.config.seed, 1)
                save_gif(pictures, env.raw.metadata.get("render_fps") or 10, gif)
            image = _image(gif.read_bytes(), "gif", "One episode")
    except Exception as error:  # The page is worth having without it.
        return _tag("figcaption", without_absolute_paths(f"No rollout: {error}"))
    return image + _tag(
        "figcaption",
        f"Seed {stored.config.seed}, the median run. {without_absolute_paths(printed.getvalue())}",
    )


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _table(cells: list[list[str]]) -> str:
    """On a narrow screen it scrolls by itself, and the page does not."""
    lines = [
        "".join(_tag("td" if number else "th", cell) for cell in row) for number, row in enumerate(cells)
    ]
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="wide" tabindex="0"><table>{rows}</table></div>'


def _picture(figure: Picture, description: str) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return _image(content.getvalue(), "png", description)


def _image(content: bytes, kind: str, description: str) -> str:
    data = base64.b64encode(content).decode()
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{data}">'
