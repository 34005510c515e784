"""Tests an agent on problems with known answers, and names the likely bug."""

from common._loading.algorithm import find_algorithm
from common._settings.flags import Parser, read_pairs
from common.config import Whole
from common.config._values import convert

from ._shared import add_set_flag


def add_flags(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME|FOLDER", help="a bundled algorithm, or the folder of your own")
    parser.add_argument("--seed", default=1, metavar="N", help="default: 1")
    add_set_flag(parser)


def run(name: str, seed: str, fixed: list[str]) -> int:
    from .._check import check

    return check(find_algorithm(name), convert("seed", Whole, seed), read_pairs(fixed, "--set"))
