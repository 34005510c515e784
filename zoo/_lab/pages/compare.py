"""The page Compare: `zoo compare` on all stored runs, to zoom into."""

from dataclasses import replace
from typing import Any

from nicegui import ui

from common.config import Count
from common.errors import UsageError
from common.runner import COLOURS, convert

from ..._compare.curves import Chart, charts
from ..._compare.scores import Row, best_first, remarks, table_cells
from ..._compare.study import Study
from ..._results.grouping import Panel, differing_settings
from ..sessions import Comparing
from .parts import (
    FIELD,
    box,
    card,
    level,
    line,
    new_chart,
    points,
    show_chart,
    show_problem,
    table,
    text,
)

_MOST_DRAWN, _ROWS_AT_ONCE, _MOST_NOTES = 14, 15, 10


class ComparePage:
    def __init__(self, session: Comparing) -> None:
        self._session = session
        self._study: Study | None = None
        self._asked = 0
        with card():
            self._panels = ui.select([], label="Task", on_change=self._choose_panel).props(
                f"{FIELD} options-dense"
            )
            self._add_choice("metric", {"train": "Training", "eval": "Evaluations"})
            self._add_choice("x", {"steps": "Steps", "episodes": "Episodes", "seconds": "Seconds"})
            self._smooth = ui.input(
                "Episodes to average",
                value=str(session.smooth or ""),
                placeholder="the last tenth so far",
                on_change=self._set_smoothing,
            )
            self._smooth.props(f"{FIELD} stack-label no-error-icon debounce=400")
            ui.checkbox(
                "Add the reference results",
                value=session.reference,
                on_change=lambda event: self._set("reference", bool(event.value)),
            ).props("dense")
            self._again = ui.button("Read the runs again", icon="refresh", on_click=self._read).props(
                "outline"
            )
            self._command, self._notes = text("code"), text("quiet").style("white-space: pre-line")
        self._results = box("stack")
        ui.timer(0, self._read, once=True)

    def _add_choice(self, name: str, choices: dict[str, str]) -> None:
        toggle = ui.toggle(
            choices, value=getattr(self._session, name), on_change=lambda event: self._set(name, event.value)
        )
        toggle.props("spread dense unelevated").style("border: 1px solid var(--line)")

    async def _set(self, name: str, value: Any) -> None:
        setattr(self._session, name, value)
        await self._read()

    async def _set_smoothing(self, event: Any) -> None:
        try:
            window = convert("smooth", Count | None, event.value.strip() or None)
        except UsageError as error:
            show_problem(self._smooth, str(error).removeprefix("--smooth "))
            return
        show_problem(self._smooth, None)
        await self._set("smooth", window)

    async def _read(self) -> None:
        self._asked = asked = self._asked + 1
        self._command.text = self._session.command
        self._again.props("loading")
        try:
            study, problem = await self._session.study(), ""
        except UsageError as error:
            study, problem = None, str(error) if self._session.out.exists() else "There are no runs yet."
        if asked != self._asked:  # A newer choice is being read.
            return
        self._again.props(remove="loading")
        self._study = study
        if study is None:
            with self._results.clear(), card():
                text("", problem)
            return
        notes = study.notes[:_MOST_NOTES] + ["…"] * (len(study.notes) > _MOST_NOTES)
        self._notes.text = "\n\n".join([*study.legend, *notes])
        titles = [panel.title for panel in study.panels]
        self._session.panel = self._session.panel if self._session.panel in titles else titles[0]
        self._panels.set_options(titles, value=self._session.panel)
        self._show()

    def _choose_panel(self, event: Any) -> None:
        if event.value and event.value != self._session.panel:
            self._session.panel = event.value
            self._show()

    def _show(self) -> None:
        if (study := self._study) is None:
            return
        index = [panel.title for panel in study.panels].index(self._session.panel)
        panel, rows = study.panels[index], study.tables[index]
        best = _best_groups(panel, rows)
        with self._results.clear():
            with card(panel.title):
                for chart in charts(best, study.x, study.view):
                    _add_chart(chart)
                only = (
                    f" These are the best {_MOST_DRAWN} of {len(rows):,} groups."
                    if len(rows) > _MOST_DRAWN
                    else ""
                )
                text(
                    "quiet",
                    "A line is the interquartile mean over seeds, and a band its 95% interval. "
                    f"Scroll or drag the slider to zoom, and click a name to hide its line.{only}",
                )
            with card("Scores"):
                table(table_cells(panel, rows), _ROWS_AT_ONCE)
                for remark in remarks(panel, rows)[-_MOST_NOTES:]:
                    ui.label(remark)
            if settings := differing_settings(best):
                with card("The settings that differ"):
                    table(settings)


def _best_groups(panel: Panel, rows: list[Row]) -> Panel:
    best = {id(row) for row in best_first(rows)[:_MOST_DRAWN]}
    return replace(
        panel, groups=[group for group, row in zip(panel.groups, rows, strict=True) if id(row) in best]
    )


def _add_chart(chart: Chart) -> None:
    series, ends = [], [1.0]
    for index, group in enumerate(chart.panel.groups):
        curve, colour = chart.curve(group), COLOURS[index % len(COLOURS)]
        dashes = "dotted" if not group.complete else "solid" if index < len(COLOURS) else "dashed"
        series.append(line(group.label, points(curve.x, curve.middle), colour, type=dashes))
        ends += curve.x[-1:].tolist()
        if curve.band is not None:  # The area of its width is stacked on its unseen lower end.
            unseen = {
                "stack": str(index),
                "stackStrategy": "all",
                "showSymbol": False,
                "symbol": "none",
                "tooltip": {"show": False},
            }
            low, width = (
                line(group.label, points(curve.x, y), colour, 0) | unseen
                for y in (curve.band[0], curve.band[1] - curve.band[0])
            )
            series += [low, width | {"areaStyle": {"opacity": 0.17}}]
    if chart.level:
        series.append(level(*chart.level, max(ends)))
    show_chart(
        new_chart("tall"),
        series,
        chart.x_label,
        chart.y_label,
        legend={"type": "scroll", "top": 0, "data": [group.label for group in chart.panel.groups]},
        grid={"left": 66, "right": 18, "top": 40, "bottom": 84},
        dataZoom=[
            {"type": "inside"},
            {"type": "slider", "height": 20, "bottom": 10, "showDataShadow": False},
        ],
    )
