"""The choices of the comparison, and the comparison that they give."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from common.runner import command

from ..._compare.study import Study, make_study
from ..._results.trace import View


@dataclass
class Comparing:
    out: Path
    panel: str = ""
    x: str = "steps"
    metric: str = "train"
    smooth: int | None = None
    reference: bool = False

    async def study(self) -> Study:
        view = View(self.metric, self.smooth)
        x = None if self.x == "steps" else self.x  # A log without steps then counts episodes.
        return await asyncio.to_thread(make_study, [self.out], view, x, "last", self.reference)

    @property
    def command(self) -> str:
        words: list[object] = [] if self.x == "steps" else ["--x", self.x]
        words += [] if self.metric == "train" else ["--metric", self.metric]
        words += ["--smooth", self.smooth] if self.smooth else []
        return command("zoo", "compare", self.out, *words, *(["--reference"] if self.reference else []))
