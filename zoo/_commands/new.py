"""Makes a working copy of an algorithm to change."""

from pathlib import Path

from common._loading.algorithm import bundled_names, find_algorithm
from common._messages import command
from common._settings.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="where the copy goes")
    parser.add_argument("--from", dest="source", required=True, metavar="NAME", help="the algorithm to copy")


def run(folder: str, source: str) -> None:
    from .._new import copy_algorithm

    path = Path(folder).expanduser()
    copy_algorithm(find_algorithm(source), path)
    name = f"./{path}" if str(path) in bundled_names() or str(path).startswith("-") else str(path)
    print(f"{path} is a copy of {source}. Change it, then:")
    for words in (("check", name), ("train", name), ("sweep", source, name, "--seeds", 5)):
        print(f"  {command('zoo', *words)}")
