"""The file in which the marking process says what it does. A student's code may end it at any moment."""

import json
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from .._check.marks import Mark


@dataclass
class Progress:
    running: str | None = None  # The test that has begun and not ended.
    tested: dict[str, Mark] = field(default_factory=dict)
    marks: list[Mark] | None = None  # The final ones.
    reason: str = ""  # Why there are none.


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, name: str) -> None:
        self._write("begin", name)

    def note(self, mark: Mark) -> None:
        self._write("tested", astuple(mark))

    def finish(self, marks: list[Mark], reason: str = "") -> None:
        self._write("finished", [list(map(astuple, marks)), reason])

    def read(self) -> Progress:
        progress = Progress()
        for line in self.path.read_text("utf-8").split("\n")[:-1]:
            kind, content = json.loads(line)
            progress.running = content if kind == "begin" else None
            if kind == "tested":
                progress.tested[content[0]] = Mark(*content)
            elif kind == "finished":
                progress.marks, progress.reason = [Mark(*each) for each in content[0]], content[1]
        return progress

    def _write(self, kind: str, content: Any) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([kind, content]) + "\n")
