"""Redraws a figure from a book or paper. With no name, lists them."""

from pathlib import Path

from common.runner import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "figure", metavar="FIGURE", nargs="?", help="its name, or its number in Sutton and Barto"
    )
    parser.add_argument("--out", default="outputs/figures", metavar="DIR", help="default: outputs/figures")


def run(figure: str | None, out: str) -> None:
    from .._reproduce import reproduce

    reproduce(figure, Path(out).expanduser())
