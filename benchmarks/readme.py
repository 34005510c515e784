"""Writes the README's table of algorithms from their folders: python -m benchmarks.readme."""

import re
from pathlib import Path

from common._loading.algorithm import bundled_by_family

README = Path(__file__).parents[1] / "README.md"
_HEAD = "| family | algorithm | idea | default task |\n| --- | --- | --- | --- |\n"


def table() -> str:
    lines = []
    for family, algorithms in bundled_by_family().items():
        for each in algorithms:
            idea = each.idea.split(": ", 1)[-1].removesuffix(".")
            cells = family * (each is algorithms[0]), f"[`{each.name}`](algos/{each.name})", idea
            lines.append(f"| {' | '.join(cells)} | `{each.config_class.env}` |\n")
    return _HEAD + "".join(lines)


def write_table() -> None:
    old = re.compile(re.escape(_HEAD) + r"(\|.*\n)*")
    README.write_text(old.sub(lambda _: table(), README.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    write_table()
