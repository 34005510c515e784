"""`zoo check`: tests a folder against its family's laws, against exact answers, and against its parent."""

from pathlib import Path
from typing import Any

from common.config import Whole
from common.runner import convert, find_algorithm

from .examination import Examination
from .report import CheckReport

__all__ = ["CheckReport", "check"]


def check(
    folder: str | Path, *, like: str | None = None, same: bool = False, seed: int = 1, **settings: Any
) -> CheckReport:
    """Checks an algorithm, by name or folder, as `zoo check` does. Each `--set` is a keyword."""
    return Examination(find_algorithm(folder), like, convert("seed", Whole, seed), settings).report(same)
