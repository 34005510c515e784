"""Makes a working copy of an algorithm to change."""

from pathlib import Path

from common._loading.algorithm import find_algorithm
from common._settings.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="where the copy goes")
    parser.add_argument("--from", dest="source", required=True, metavar="NAME", help="the algorithm to copy")


def run(folder: str, source: str) -> None:
    from .._new import copy_algorithm, next_commands

    algorithm, path = find_algorithm(source), Path(folder).expanduser()
    copy_algorithm(algorithm, path)
    print(f"{path} is a copy of {source}. Change it, then:", *next_commands(algorithm, path), sep="\n  ")
