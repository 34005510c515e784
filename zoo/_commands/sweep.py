"""Runs algorithms × settings × seeds, then compares them."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from common.config import Count, Whole
from common.errors import UsageError
from common.runner import Parser, convert, digest

from . import compare
from ._shared import add_many_runs_flags, read_many_runs_flags


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("names", metavar="NAME", nargs="+", help="bundled algorithms, or folders of your own")
    add("--seeds", default=5, metavar="N", help="runs of each combination (default: 5)")
    add("--first-seed", default=1, metavar="N", help="default: 1")
    add_many_runs_flags(parser, "K=V,V", "values to try")
    add("--pictures", action="store_true", help="draw each run's own pictures too; `zoo plot` does it later")
    compare.add_comparison_flags(parser)


def run(
    names: list[str],
    env: str | None,
    env_args: list[str] | None,
    wrapper: list[str] | None,
    config: str | None,
    seeds: str,
    first_seed: str,
    fixed: list[str],
    varied: list[str],
    workers: str | None,
    scheduler: str | None,
    out: str | None,
    pictures: bool,
    quiet: bool,
    **options: Any,
) -> int:
    from common.runner import safe_name

    from .._compare import check_options
    from .._sweep import sweep
    from .._sweep.plan import apart_from_older, plan

    check_options(**options)
    settings, values, count = read_many_runs_flags(env, env_args, wrapper, fixed, varied, workers, scheduler)
    first = convert("first_seed", Whole, first_seed)
    jobs = plan(names, range(first, first + convert("seeds", Count, seeds)), settings, values, config)
    if options["metric"] == "eval" and all(job.settings["eval_every"] == 0 for job in jobs):
        raise UsageError("--metric eval needs evaluations during training, and eval_every is 0.")

    request = digest({"": repr((names, sorted(settings.items()), sorted(values), config)).encode()})[:6]
    title = safe_name("-".join(dict.fromkeys(job.algo for job in jobs)), 40)
    folder = Path(out or f"outputs/sweeps/{title}-{request}").expanduser()
    jobs = apart_from_older(jobs, folder)
    failures = sweep([replace(job, pictures=pictures) for job in jobs], folder, count, scheduler, quiet)
    for path, error in failures.items():
        print(f"error: {path} failed: {error}", file=sys.stderr)
    try:
        compare.run([str(folder)], str(folder), **options)
    except UsageError:
        if not failures:  # Else there may be nothing to compare, for the reasons just given.
            raise
    return 1 if failures else 0
