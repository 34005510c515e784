"""The process that marks one folder. It writes each mark at once, since the student's code may end it."""

import json
import sys
from pathlib import Path
from typing import Any

from common._loading.algorithm import find_algorithm
from common._process import claim_process
from common.errors import UsageError

from .._check.marks import Marker
from .._check.parents import bundled_parent


def mark(
    folder: str, results: str, like: str, functions: list[str], seed: int, megabytes: int, **_: Any
) -> None:
    def write(*parts: Any) -> None:
        with Path(results).open("a", encoding="utf-8") as file:
            print(json.dumps(parts), file=file)

    claim_process()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    beyond = f"It needs more than {megabytes:,} MB of memory (--megabytes)."
    last = []
    try:
        algorithm = find_algorithm(Path(folder))
        parent = bundled_parent(like)  # Never the one that the folder itself records.
        for each in Marker(algorithm, parent, {"seed": seed}).marks(functions):
            too_large = any("MemoryError" in text or "allocate memory" in text for text in each.reasons)
            write(each.name, each.result, [*each.reasons, *[beyond] * too_large])
    except SyntaxError as error:
        last = [f"{error.filename}, line {error.lineno} is not valid Python: {error.msg}."]
    except (Exception, SystemExit) as error:
        known: dict[type, str] = {UsageError: str(error), MemoryError: beyond}
        last = [known.get(type(error), f"It cannot be marked. {type(error).__name__}: {error}")]
    write("", "", last)


if __name__ == "__main__":
    mark(**json.loads(sys.argv[1]))
