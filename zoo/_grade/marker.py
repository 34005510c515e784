"""The process that marks one folder. If a test ends it, the next process goes on after that test."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from common.runner import claim_process, find_algorithm

from .._check.handouts import other_version
from .._check.marks import Mark, Marker
from .._check.parents import has_own_solution, named_parent
from .._check.wording import NO_MEMORY, error_text
from .journal import Journal


def mark(journal: Journal, like: str, functions: list[str], seed: int, megabytes: int, **_: Any) -> None:
    """Marks the working directory."""
    tested = journal.read().tested
    beyond = f"It needs more than {megabytes:,} MB of memory (--megabytes)."

    def attempt(name: str, test: Callable[[], Mark]) -> Mark:
        if name in tested:
            return tested[name]
        journal.begin(name)
        try:
            result = test()
        except MemoryError:
            result = Mark(name, "FAILED", (NO_MEMORY,))
        if any(NO_MEMORY in reason for reason in result.reasons):
            journal.note(replace(result, reasons=(beyond,)))
            os._exit(0)  # The student's code may still hold that memory.
        journal.note(result)
        return result

    claim_process()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    try:
        parent = named_parent(like)  # Never the one that the folder itself records.
        folder = find_algorithm(Path.cwd())
        if parent.bundled and has_own_solution(folder):
            journal.finish([], "It was cut from a teacher's own solution. Give that folder to --like.")
        elif reason := other_version(folder, parent, functions):
            journal.finish([], reason)
        else:
            journal.finish(list(Marker(folder, parent, {"seed": seed}).marks(functions, attempt)))
    except SyntaxError as error:
        journal.finish([], f"{error.filename}, line {error.lineno} is not valid Python: {error.msg}.")
    except Exception as error:
        journal.finish([], f"It cannot be marked. {error_text(error).replace(NO_MEMORY, beyond)}")
    os._exit(0)  # Without waiting for a thread that the student's code has started.


if __name__ == "__main__":
    mark(Journal(Path(sys.argv[1])), **json.loads(sys.argv[2]))
