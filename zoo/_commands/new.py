"""Makes a working copy of an algorithm to change, or one with functions left to write."""

from pathlib import Path

from common.runner import Parser, find_algorithm


def add_flags(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="where the copy goes")
    parser.add_argument(
        "--from", dest="source", required=True, metavar="NAME|FOLDER", help="the algorithm to copy"
    )
    parser.add_argument(
        "--blank",
        nargs="*",
        metavar="FUNCTION",
        help="leave these functions to be written: names, `loop` or `equations` (the default)",
    )


def run(folder: str, source: str, blank: list[str] | None) -> None:
    from .._check.homework import chosen_functions
    from .._new import copy_algorithm, next_commands

    algorithm, path = find_algorithm(source), Path(folder).expanduser()
    blanks = [] if blank is None else chosen_functions(algorithm, blank)
    copy_algorithm(algorithm, path, blanks)
    task = f"Write {', '.join(blanks)}" if blanks else "Change it"
    print(f"{path} is a copy of {source}. {task}, then:", *next_commands(algorithm, path, blanks), sep="\n  ")
