"""What `zoo check` found, and the writing of its text."""

import textwrap
from dataclasses import dataclass
from typing import Any, Literal

# "wrong": it breaks a law, gives a wrong answer or crashes. "differs": it computes something else than its
# parent, and breaks no law. "same": it computes the same. "no parent": only its answers were tested.
# "inconclusive": it did not learn enough within the check's budget.
Outcome = Literal["wrong", "differs", "same", "no parent", "inconclusive"]
_WIDTH = 110


@dataclass(frozen=True)
class CheckReport:
    """What `zoo.check` gives."""

    outcome: Outcome
    passed: bool
    text: str
    _blamed: list[Any]  # The edits of a folder, or the place in a script.

    def __repr__(self) -> str:
        return self.text


class Page:
    """Collects the report's lines. With `echo`, it also prints each at once."""

    def __init__(self, echo: bool) -> None:
        self.lines: list[str] = []
        self._echo = echo

    def add(self, *lines: str) -> None:
        self.lines += lines
        if self._echo and lines:
            print(*lines, sep="\n", flush=True)

    def section(self, title: str) -> None:
        self.add(*[""] * bool(self.lines), title)

    def explain(self, *paragraphs: str, indent: int = 2) -> None:
        margin = " " * indent
        self.add(
            *(
                textwrap.fill(each, _WIDTH, initial_indent=margin, subsequent_indent=margin)
                for each in paragraphs
            )
        )

    def result(self, mark: str, name: str, *details: str) -> None:
        self.add(f"{mark:<9}{name}")
        self.explain(*details, indent=11)
