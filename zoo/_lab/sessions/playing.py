"""The episode that a person plays, and the agent that plays the same one."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import gymnasium as gym

from common.errors import RunError, UsageError
from common.runner import REFERENCE, RunFolder, env_folder_name, read_group

from ..catalogue import Catalogue
from ..controls import CONTROLS, Controls
from ..helper import Helper
from ..work import playing, runs
from ..work.playing import Scene


class Rival(NamedTuple):
    name: str
    score: float
    path: Path | None = None  # None for the reference results, which have no models.
    naming: dict[str, Any] | None = None


@dataclass
class Round:
    seed: int
    yours: float | None = None
    clip: Any = None  # The agent's episode from the same start.


class Playing:
    def __init__(self, catalogue: Catalogue, out: Path, viewer: Helper) -> None:
        self._catalogue, self._out, self._viewer, self.helper = catalogue, out, viewer, Helper()
        self.task, self.error = next(iter(CONTROLS)), ""
        self.scene: Scene | None = None
        self.rival: Rival | None = None
        self.rounds: list[Round] = []
        self.action: float | None = None  # What the next step of a running episode takes.

    @property
    def controls(self) -> Controls:
        return CONTROLS[self.task]

    async def begin(self, task: str) -> None:
        if task not in CONTROLS:
            return
        if task != self.task:
            self.task, self.rounds, self.rival = task, [], None
        self.action, self.error = None, ""
        seed = self.rounds[-1].seed + 1 if self.rounds else 1
        self.rounds = [each for each in self.rounds if each.yours is not None] + [Round(seed)]
        try:
            self.scene = await self.helper.ask(playing.begin, task, seed)
        except RunError as error:
            self.scene, self.error = None, str(error)

    async def let_agent_play(self) -> None:
        task, current = self.task, self.rounds[-1]
        rival = await asyncio.to_thread(self._best_rival, task)
        if task != self.task:
            return
        self.rival = rival
        if rival and rival.path:
            try:
                current.clip = await self._viewer.ask(runs.episode_of, rival.path, rival.naming, current.seed)
            except RunError as error:
                self.error = f"The agent could not play: {error}"

    async def move(self, action: float) -> None:
        if self.scene is None or self.scene.over:
            return
        current = self.rounds[-1]
        try:
            scene = self.scene = await self.helper.ask(playing.move, action)
        except RunError as error:
            self.scene, self.error = None, str(error)
            return
        if scene.over:
            current.yours = scene.reward

    def _best_rival(self, task: str) -> Rival | None:
        """The best finished run on exactly this task, or else the best algorithm of the reference results."""
        rivals, limit = [], gym.spec(task).max_episode_steps
        for file in self._out.rglob("summary.json"):
            folder = RunFolder(file.parents[1])
            with suppress(UsageError):
                if (summary := folder.read_summary() or {}).get("env") == task:
                    record = folder.read_record()
                    plain = not (record["env_args"] or record.get("wrapper")) and limit in (
                        None,
                        record.get("max_episode_steps"),
                    )
                    if plain and (naming := self._catalogue.naming(record)) is not None:
                        name = f"{record.get('label') or record['algo']}, seed {record['seed']}"
                        rivals.append(Rival(name, summary["eval_mean"], folder.path, naming))
        if not rivals:
            groups = {
                folder.name: read_group(folder) for folder in (REFERENCE / env_folder_name(task)).glob("*/")
            }
            scores = {name: [run.summary["eval_mean"] for run in group] for name, group in groups.items()}
            rivals = [Rival(name, fmean(each)) for name, each in sorted(scores.items()) if each]
        return max(rivals, key=lambda rival: rival.score, default=None)
