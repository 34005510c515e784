"""Tests an algorithm's code or your own script, and names the function and line of a bug."""

from common.runner import Parser, read_pairs

from ._shared import add_set_flag


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "name",
        metavar="NAME|FOLDER|SCRIPT.py",
        help="a bundled algorithm, your folder, or a Gymnasium script",
    )
    add("--like", metavar="NAME|FOLDER", help="the algorithm that it is a version of")
    add("--same", action="store_true", help="fail on any difference from that one; mark each function")
    add("--seed", default=1, metavar="N", help="default: 1")
    add_set_flag(parser)


def run(name: str, like: str | None, same: bool, seed: str, fixed: list[str]) -> int:
    from .._check import run_check

    return 0 if run_check(name, like, same, seed, read_pairs(fixed, "--set"), echo=True).passed else 1
