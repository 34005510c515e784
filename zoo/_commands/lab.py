"""Serves the lab on this computer: train, step through, compare and play in a browser."""

import importlib.util
from pathlib import Path

from common.config import Whole
from common.errors import UsageError
from common.runner import Parser, convert, find_algorithm
from envs._errors import install_line

_HIGHEST_PORT = 65535


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("folders", metavar="FOLDER", nargs="*", help="algorithms of your own")
    add("--port", metavar="N", help="default: 8765, or a free one")
    add("--out", metavar="DIR", default="outputs", help="where runs are stored and found (default: outputs)")
    add("--no-browser", action="store_true", help="only print the address")


def run(folders: list[str], port: str | None, out: str, no_browser: bool) -> None:
    number, place = convert("port", Whole | None, port), Path(out).expanduser()
    if number is not None and number > _HIGHEST_PORT:
        raise UsageError(f"--port is at most {_HIGHEST_PORT}.")
    if place.is_file() or (place / "config.json").exists():
        raise UsageError(f"{place} is a run or a file. --out must be a folder for many runs.")
    own = [find_algorithm(folder) for folder in folders]
    if importlib.util.find_spec("nicegui") is None:
        raise UsageError(f"zoo lab needs the lab extra. {install_line('lab')}")
    from .._lab.server import serve

    serve(own, number, place, not no_browser)
