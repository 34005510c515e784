"""Searches for good hyperparameters, and confirms the best on new seeds."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from common.config import Count
from common.errors import UsageError
from common.runner import Parser, convert

from ._shared import add_many_runs_flags, read_many_runs_flags


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="a bundled algorithm, or the folder of your own")
    add("--trials", default=30, metavar="N", help="settings to try, each on one seed (default: 30)")
    add("--out", required=True, metavar="DIR", help="where the search goes, and goes on from")
    add("--seeds", default=10, metavar="N", help="runs of the best trial and of the defaults (default: 10)")
    add_many_runs_flags(parser, "K=LOW..HIGH", "a range to search, or choices as K=V,V")


def run(
    name: str,
    trials: str,
    out: str,
    seeds: str,
    config: str | None,
    scheduler: str | None,
    quiet: bool,
    **flags: Any,
) -> None:
    from envs._errors import install_line

    if not (find_spec("optuna") and find_spec("tomli_w")):
        raise UsageError(f"`zoo tune` needs the tune extra. {install_line('tune')}")
    from .._tune import Request, tune

    settings, varied, workers = read_many_runs_flags(scheduler=scheduler, **flags)
    request = Request(name, settings, config, Path(out).expanduser(), workers, scheduler, quiet)
    tune(request, varied, convert("trials", Count, trials), convert("seeds", Count, seeds))
