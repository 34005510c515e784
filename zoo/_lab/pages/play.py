"""The page Play: a person and an agent in the same episode."""

import time
from typing import Any

from nicegui import ui

from common.runner import number_text

from ..controls import CONTROLS
from ..sessions import Playing
from .parts import FIELD, Screen, box, card, table, text

_TICK = 0.02
# Without this, the arrow keys would scroll the page too.
_NO_SCROLLING = """<script>
addEventListener("keydown", (event) => { if (event.key.startsWith("Arrow")) event.preventDefault() })
</script>"""


class PlayPage:
    def __init__(self, session: Playing) -> None:
        self._session = session
        self._next_step = 0.0
        self._down: list[str] = []
        self._listed: object = None
        session.action = None  # After a reload, the episode waits for a key.
        with box("stack"):
            with card():
                self._task = ui.select(
                    list(CONTROLS), label="Task", value=session.task, on_change=self._begin
                )
                self._task.props(f"{FIELD} options-dense")
                self._help = text()
                ui.button("New episode", icon="replay", on_click=self._begin).props("unelevated").tooltip(
                    "or Enter"
                )
                self._error = text("problem")
            with card("Your episodes"):
                self._rounds = box("stack")
        with box("halves"):
            with card("You"):
                self._yours, self._your_state = text("score yours"), text("quiet")
                self._your_screen = Screen("Your episode", "large")
            with card("The agent"):
                self._its, self._its_state = text("score its"), text("quiet")
                self._its_screen = Screen("The agent's episode", "large")
        ui.add_head_html(_NO_SCROLLING)
        ui.keyboard(self._on_key, ignore=[])
        ui.timer(_TICK, self._tick)
        ui.timer(0, self._open, once=True)

    async def _open(self) -> None:
        if not self._session.rounds:
            await self._session.begin(self._task.value)
        if self._session.rounds[-1].clip is None:
            await self._session.let_agent_play()

    async def _begin(self) -> None:
        ui.run_javascript(
            "setTimeout(() => document.activeElement.blur(), 350)"
        )  # The keys are for the game.
        self._down = []
        await self._session.begin(self._task.value)
        await self._session.let_agent_play()

    async def _on_key(self, event: Any) -> None:
        session, controls = self._session, self._session.controls
        key = event.key.name.lower() if len(event.key.name) == 1 else event.key.name
        if key == "Enter" and event.action.keydown and session.scene and session.scene.over:
            await self._begin()
        if key not in controls.keys:
            return
        if not controls.pace:
            if event.action.keydown:
                await session.move(controls.keys[key])
            return
        self._down = [each for each in self._down if each != key] + [key] * event.action.keydown
        if self._down:
            session.action = controls.keys[self._down[-1]]
        elif controls.idle is not None and session.action is not None:
            session.action = controls.idle

    async def _tick(self) -> None:
        session, now = self._session, time.monotonic()
        if session.action is not None and session.controls.pace and now >= self._next_step:
            self._next_step = max(self._next_step + 1 / session.controls.pace, now)
            await session.move(session.action)
        self._help.text, self._error.text = session.controls.help, session.error
        self._show_you()
        self._show_agent()
        finished = [
            (each.seed, each.yours, each.clip and each.clip.reward)
            for each in session.rounds
            if each.yours is not None
        ]
        if finished != self._listed:
            self._listed = finished
            with self._rounds.clear():
                if finished:
                    table(
                        [
                            ["episode", "you", "the agent"],
                            *(list(map(number_text, row)) for row in reversed(finished)),
                        ],
                        8,
                    )
                else:
                    text("quiet", "You and the agent get the same start in each.")

    def _show_you(self) -> None:
        if (scene := self._session.scene) is None:
            return
        self._your_screen.show(scene.jpeg, "jpeg")
        self._yours.text = number_text(scene.reward)
        if scene.over:
            self._your_state.text = f"The episode ended after {scene.steps:,} steps. Enter begins the next."
        else:
            self._your_state.text = f"Step {scene.steps:,}." if scene.steps else "Press a key to begin."

    def _show_agent(self) -> None:
        rival, rounds = self._session.rival, self._session.rounds
        if rival and rounds and (clip := rounds[-1].clip):
            self._its_screen.show(clip.gif, "gif")
            self._its.text = number_text(clip.reward)
            self._its_state.text = (
                f"{rival.name}, from the same start. Its mean is {number_text(rival.score)}."
            )
        elif rival and rival.path:
            self._its.text, self._its_state.text = "…", f"{rival.name} is playing."
        else:
            self._its_screen.say("Train an agent on this task, and it plays your episodes too.")
            self._its.text = number_text(rival.score if rival else None)
            self._its_state.text = f"The mean of the reference runs of {rival.name}." if rival else ""
