"""Tests an algorithm's code, and names the function and line of a bug."""

from common.config import Whole
from common.runner import Parser, convert, find_algorithm, read_pairs

from ._shared import add_set_flag


def add_flags(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME|FOLDER", help="a bundled algorithm, or the folder of your own")
    parser.add_argument(
        "--like", metavar="NAME", help="the bundled algorithm that the folder is a version of"
    )
    parser.add_argument(
        "--same", action="store_true", help="fail on any difference from that one; mark each function"
    )
    parser.add_argument("--seed", default=1, metavar="N", help="default: 1")
    add_set_flag(parser)


def run(name: str, like: str | None, same: bool, seed: str, fixed: list[str]) -> int:
    from .._check.examination import Examination

    settings = read_pairs(fixed, "--set")
    examination = Examination(find_algorithm(name), like, convert("seed", Whole, seed), settings, echo=True)
    return 0 if examination.report(same).passed else 1
