"""Finishes an interrupted run, or trains a finished one further."""

from typing import Any

from common.config import Count
from common.errors import UsageError
from common.runner import Parser, add_display_flags, convert

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    parser.add_argument(
        "--steps", metavar="N", help="a larger total budget; schedules keep their last values"
    )
    parser.add_argument("--updates", metavar="N", help="the same, for a run that learns from fixed data")
    parser.add_argument("--dataset", metavar="D", help="where the run's data set is now, if it has moved")
    parser.add_argument("--expert", metavar="RUN", help="where the run's expert is now, if it has moved")
    add_display_flags(parser)


def run(run: str, algo: str | None, quiet: bool, tensorboard: bool, **overrides: Any) -> None:
    from common.runner import Display, open_run, print_result, resume

    budgets = {name: convert(name, Count | None, overrides.pop(name)) for name in ("steps", "updates")}
    stored = open_run(run, "resume", algo, **overrides)
    clock = stored.request.algorithm.budget
    budget = budgets.pop(clock)
    if any(budgets.values()):
        raise UsageError(f"The budget of {run} is in {clock}, so give --{clock}.")
    result = resume(stored, Display(quiet, tensorboard), budget)
    if result is None:
        print(f"{run} is finished. To train it further, give a larger --{clock}.")
    else:
        print_result(result)
