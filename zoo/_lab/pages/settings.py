"""The form on the page Train."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from ..form import ANY, Field
from ..lab import Lab
from .parts import FIELD, box, card, show_problem, text

_FIRST_FIELDS = 8
_SEEDS = 5


class Settings:
    def __init__(self, lab: Lab, on_start: Callable[[], Any]) -> None:
        self._lab, self._form, self._on_start = lab, lab.form, on_start
        with card() as self._card:
            self._fill()

    def _fill(self) -> None:
        form, names = self._form, self._lab.catalogue.names
        ui.select(
            names, label="Algorithm", value=form.name, on_change=lambda event: self._choose(event.value)
        ).props(f"{FIELD} options-dense")
        text("quiet", form.idea)
        ui.select(
            form.tasks,
            label="Task",
            value=form.task,
            on_change=lambda event: self._choose(form.name, event.value),
        ).props(f"{FIELD} options-dense")
        self._inputs: dict[str, ui.input] = {}
        self._add_fields(form.fields[:_FIRST_FIELDS])
        with ui.expansion("More settings").props("dense") as self._more:
            self._add_fields(form.fields[_FIRST_FIELDS:])
        self._problem = text("problem")
        with box("line"):
            self._buttons = [
                ui.button("Train", icon="play_arrow", on_click=partial(self._start, 1))
                .classes("grow")
                .props("unelevated"),
                ui.button("Train five seeds", on_click=partial(self._start, _SEEDS)).props("outline"),
            ]
        self._command = text("code")
        self._check()

    def _add_fields(self, fields: list[Field]) -> None:
        with box("pairs"):
            for field in fields:
                value, on_change = self._form.texts[field.name], partial(self._edit, field.name)
                element: Any
                if field.is_switch:
                    element = ui.checkbox(field.name, value=value == "true", on_change=on_change).props(
                        "dense"
                    )
                elif field.choices:
                    element = ui.select(
                        field.choices, label=field.name, value=value, on_change=on_change
                    ).props(FIELD)
                else:
                    element = self._inputs[field.name] = ui.input(
                        field.name, value=value, on_change=on_change
                    )
                    element.props(f"{FIELD} no-error-icon")
                if field.help:
                    with element:
                        ui.tooltip(field.help).props(
                            'delay=400 anchor="top middle" self="bottom middle" :offset="[0, 4]"'
                        )

    def _choose(self, name: str, task: str | None = None) -> None:
        try:
            self._form.choose(name, task)
        except Exception as error:  # The user may be in the middle of editing their folder.
            ui.notify(f"{name} cannot be loaded: {error}", type="negative")
        with self._card.clear():
            self._fill()

    def _edit(self, name: str, event: Any) -> None:
        if name in self._form.texts:
            self._form.texts[name] = (
                str(event.value).lower() if isinstance(event.value, bool) else str(event.value)
            )
            self._check()

    def _check(self) -> bool:
        try:
            problems = self._form.problems()
        except Exception as error:  # As in `_choose`.
            problems = {ANY: f"{type(error).__name__}: {error}"}
        for name, element in self._inputs.items():
            show_problem(element, problems.get(name))
        self._problem.text = "\n".join(why for name, why in problems.items() if name not in self._inputs)
        if problems.keys() & {field.name for field in self._form.fields[_FIRST_FIELDS:]}:
            self._more.open()
        for button in self._buttons:
            button.enabled = not problems
        self._command.text = "" if problems else self._form.command()
        return not problems

    def _start(self, seeds: int) -> None:
        if self._check():
            self._lab.trainings.start(self._form.name, self._form.settings(), seeds)
            self._on_start()
