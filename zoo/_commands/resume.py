"""Finishes an interrupted run, or trains a finished one further."""

from typing import Any

from common._settings.flags import Parser, add_display_flags
from common.config import Count
from common.config._values import convert

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    parser.add_argument(
        "--steps", metavar="N", help="a larger total budget; schedules keep their last values"
    )
    add_display_flags(parser)


def run(
    run: str, algo: str | None, steps: str | None, quiet: bool, tensorboard: bool, **overrides: Any
) -> None:
    from common._runs.report import print_result
    from common._runs.runner import resume
    from common._runs.session import Display
    from common._runs.stored import open_run

    budget = convert("steps", Count | None, steps)
    result = resume(open_run(run, "resume", algo, **overrides), Display(quiet, tensorboard), budget)
    if result is None:
        print(f"{run} is finished. To train it further, give a larger --steps.")
    else:
        print_result(result)
