"""The page Step: a table that learns before one's eyes."""

import time
from functools import partial
from typing import Any

from nicegui import ui

from common.runner import COLOURS

from ..catalogue import GRIDS
from ..sessions import Stepping
from ..work.stepping import Frame, Update
from . import board
from .parts import FIELD, box, card, line, new_chart, points, show_chart, text

_SPEEDS = (1, 2, 4, 8, 15, 30, 100, 300, 1000)  # Steps a second.
_TICK = 1 / 15
_DIALS = {"ε": "the chance of a random action", "α": "the learning rate"}
_TALLEST = 400  # The board's height in pixels, at most.


class StepPage:
    def __init__(self, session: Stepping) -> None:
        self._session = session
        self._shown: Frame | None = None
        self._shape: object = None
        self._last_step, self._episodes = 0.0, -1
        with box("stack"):
            self._add_controls()
            with card("The reward of each episode"):
                self._chart = new_chart("low")
        with box("stack"):
            with card():
                self._holder, self._hint, self._error = box("stack"), text("quiet"), text("problem")
            with card("This step"):
                self._event, self._updates = text(), box("stack")
        ui.timer(_TICK, self._tick)

    def _add_controls(self) -> None:
        session = self._session
        with card():
            self._name = ui.select(session.names, label="Algorithm", value=session.name or session.names[0])
            self._task = ui.select(list(GRIDS), label="Task", value=session.task)
            for select in (self._name, self._task):
                select.props(f"{FIELD} options-dense").on_value_change(self._begin)
            with box("line"):
                self._run = ui.button("Run", on_click=self._toggle).classes("grow").props("unelevated")
                ui.button("One step", on_click=self._one_step).props("outline")
                ui.button(icon="replay", on_click=self._begin).props(
                    'flat dense aria-label="Start again"'
                ).tooltip("Start again, with the folder's code as it is now")
            with box("dial"):
                self._speed = text("quiet")
                ui.slider(
                    min=0, max=len(_SPEEDS) - 1, value=_SPEEDS.index(session.speed), on_change=self._set_speed
                ).props('dense aria-label="speed"')
            self._dials = box("stack")
            self._count = text("quiet")

    async def _begin(self) -> None:
        await self._session.begin(self._name.value, self._task.value)
        self._shape = None

    def _toggle(self) -> None:
        self._session.running = not self._session.running

    def _set_speed(self, event: Any) -> None:
        self._session.speed = _SPEEDS[int(event.value)]

    async def _one_step(self) -> None:
        self._session.running = False
        await self._session.advance(1)

    async def _change(self, *change: Any) -> None:
        if refusal := await self._session.change(*change):
            ui.notify(refusal)

    async def _click(self, event: Any) -> None:
        frame = self._session.frame
        row, column = int(event.image_y // board.SIDE), int(event.image_x // board.SIDE)
        if frame and frame.has_walls and 0 <= row < len(frame.layout) and 0 <= column < len(frame.layout[0]):
            await self._change("toggle_wall", (row, column))

    async def _turn(self, symbol: str, event: Any) -> None:
        await self._change("turn", symbol, float(event.value))

    async def _tick(self) -> None:
        session, now = self._session, time.monotonic()
        if not session.name:
            await self._begin()
        if session.running and (
            due := int(min(now - self._last_step, max(0.2, 1 / session.speed)) * session.speed + 1e-9)
        ):
            self._last_step = now
            await session.advance(due)
        self._run.text, self._run.icon = ("Pause", "pause") if session.running else ("Run", "play_arrow")
        self._speed.text = f"{session.speed:,} step{'' if session.speed == 1 else 's'} a second"
        self._error.text = session.error
        if session.frame and (session.frame is not self._shown or self._shape is None):
            self._show(session.frame)

    def _show(self, frame: Frame) -> None:
        self._shown = frame
        if (
            shape := (
                self._session.name,
                len(frame.layout),
                len(frame.layout[0]),
                *frame.dials,
                frame.has_walls,
            )
        ) != self._shape:
            self._shape, self._episodes = shape, -1
            self._rebuild(frame)
        self._board.content = board.draw(frame)
        for symbol, value in frame.dials.items():
            self._dial_labels[symbol].text = f"{symbol} = {value:g}, {_DIALS[symbol]}"
        self._event.text, self._count.text = (
            frame.event,
            f"{frame.steps:,} steps, {frame.episodes:,} episodes",
        )
        with self._updates.clear():
            self._add_updates(frame)
        if frame.episodes != self._episodes:
            self._episodes = frame.episodes
            numbers = range(frame.episodes - len(frame.returns) + 1, frame.episodes + 1)
            curve = line("reward", points(numbers, frame.returns), COLOURS[0], 1.3)
            axes = {
                "xAxis": {"type": "value", "min": "dataMin", "minInterval": 1, "splitNumber": 3},
                "yAxis": {"splitNumber": 2, "scale": True},
            }
            show_chart(
                self._chart, [curve], "", "", grid={"left": 48, "right": 14, "top": 8, "bottom": 22}, **axes
            )

    def _rebuild(self, frame: Frame) -> None:
        width, height = len(frame.layout[0]) * board.SIDE, len(frame.layout) * board.SIDE
        with self._holder.clear():
            self._board = ui.interactive_image(
                size=(width, height), on_mouse=self._click, events=["mousedown"], sanitize=False
            )
            self._board.classes("board editable" if frame.has_walls else "board")
            self._board.style(f"max-width: {_TALLEST * width // height}px")
        walls = "Click a cell to put a wall there, or to take one away."
        self._hint.text = (
            "A cell shows its state's number, its value and its best actions. A yellow edge marks what this "
            f"step changed. {walls if frame.has_walls else 'In zoo/DynaMaze-v0 you can move the walls.'}"
        )
        self._dial_labels = {}
        with self._dials.clear():
            for symbol, value in frame.dials.items():
                with box("dial"):
                    self._dial_labels[symbol] = text("quiet")
                    slider = ui.slider(
                        min=0, max=1, step=0.01, value=value, on_change=partial(self._turn, symbol)
                    )
                    slider.props(f'dense aria-label="{symbol}"')

    def _add_updates(self, frame: Frame) -> None:
        if not frame.updates:
            text("quiet", "It wrote nothing into its table." if frame.steps else "Press One step, or Run.")
            return
        first = frame.updates[0]
        text("quiet", first.rule)
        for update in frame.updates:
            _add_equation(update)
        if first.is_sum:
            text("quiet", "Each outcome of the action adds its probability × what that outcome is worth.")
        if first.changed > 1:
            text("quiet", f"Of the {first.changed:,} entries that changed, this one changed most.")
        if frame.update_count > len(frame.updates):
            text("quiet", f"And {frame.update_count - len(frame.updates):,} more updates.")
        text("code", f"{first.statement}  # {first.where}")


def _add_equation(update: Update) -> None:
    sides = list(dict.fromkeys([update.in_symbols, update.in_numbers, update.result]))
    with box("equation"):
        for number, side in enumerate(sides):
            ui.label("" if number else update.entry)
            ui.label("=" if number else "←")
            ui.label(side).classes("result" if side == update.result else "")
