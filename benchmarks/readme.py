"""Writes the tables of algorithms from their folders: python -m benchmarks.readme."""

import re
from pathlib import Path

from common.runner.loading.algorithm import Algorithm, bundled_by_family, find_algorithm

ROOT = Path(__file__).parents[1]
_CLASSICS = ("q_learning", "monte_carlo", "dqn", "hierarchical_dqn", "policy_gradient", "ppo", "td3")


def tables() -> list[tuple[Path, str]]:
    """Each with its page."""
    families = bundled_by_family().items()
    classics = [(_link(each), _idea(each)) for each in map(find_algorithm, _CLASSICS)]
    others = [
        (name, ", ".join(_link(each) for each in group if each.name not in _CLASSICS))
        for name, group in families
    ]
    everything = [
        (name * (each is group[0]), _link(each, "../"), _idea(each), f"`{each.config_class.env}`")
        for name, group in families
        for each in group
    ]
    return [
        (ROOT / "README.md", _table(("the classics", "idea"), classics)),
        (ROOT / "README.md", _table(("family", "the others"), others)),
        (ROOT / "docs" / "choosing.md", _table(("family", "algorithm", "idea", "default task"), everything)),
    ]


def write_table() -> None:
    for page, table in tables():
        old = re.escape(table.partition("\n")[0]) + r"\n(\|.*\n)*"
        page.write_text(re.sub(old, table.replace("\\", r"\\"), page.read_text("utf-8")), "utf-8")


def _link(algorithm: Algorithm, up: str = "") -> str:
    return f"[`{algorithm.name}`]({up}algos/{algorithm.name})"


def _idea(algorithm: Algorithm) -> str:
    return algorithm.idea.split(": ", 1)[-1].removesuffix(".")


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [headings, ["---"] * len(headings), *rows])


if __name__ == "__main__":
    write_table()
