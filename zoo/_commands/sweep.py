"""Runs algorithms × settings × seeds, then compares them."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from common._loading.source import digest
from common._process import usable_cores
from common._settings.flags import Parser, add_wrapper_flag, read_env_args, read_pairs
from common.config import Count, Whole
from common.config._values import convert
from common.errors import UsageError

from . import compare
from ._shared import add_set_flag


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("names", metavar="NAME", nargs="+", help="bundled algorithms, or folders of your own")
    add("--env", help="default: each algorithm's own")
    parser.add_env_args("arguments of the environment's constructor")
    add_wrapper_flag(parser, "Gymnasium wrappers, innermost first")
    add("--config", metavar="FILE", help="a TOML file of settings")
    add("--seeds", default=5, metavar="N", help="runs of each combination (default: 5)")
    add("--first-seed", default=1, metavar="N", help="default: 1")
    add_set_flag(parser)
    add(
        "--vary", dest="varied", nargs="+", action="extend", default=[], metavar="K=V,V", help="values to try"
    )
    add("--workers", metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
    add("--pictures", action="store_true", help="draw each run's own pictures too; `zoo plot` does it later")
    add("--quiet", action="store_true", help="no progress bar")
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
    from common._folder.run_folder import safe_name

    from .._compare import check_options
    from .._sweep import sweep
    from .._sweep.plan import plan

    check_options(**options)
    if workers and scheduler:
        raise UsageError("--workers counts local processes, so it does not go with --scheduler.")
    count = convert("workers", Count, workers or usable_cores())
    first = convert("first_seed", Whole, first_seed)
    settings: dict[str, Any] = read_pairs(fixed, "--set")
    settings |= {key: value for key, value in (("env", env), ("env_args", read_env_args(env_args))) if value}
    settings |= {} if wrapper is None else {"wrapper": wrapper}
    comma = re.compile(r",(?![^()]*\))")  # Not one between a wrapper's arguments.
    values = {key: comma.split(text) for key, text in read_pairs(varied, "--vary").items()}
    jobs = plan(names, range(first, first + convert("seeds", Count, seeds)), settings, values, config)

    request = digest({"": repr((names, sorted(settings.items()), sorted(values), config)).encode()})[:6]
    title = safe_name("-".join(dict.fromkeys(job.algo for job in jobs)), 40)
    folder = Path(out or f"outputs/sweeps/{title}-{request}").expanduser()
    failures = sweep([replace(job, pictures=pictures) for job in jobs], folder, count, scheduler, quiet)
    for path, error in failures.items():
        print(f"error: {path} failed: {error}", file=sys.stderr)
    try:
        compare.run([str(folder)], str(folder), **options)
    except UsageError:
        if not failures:  # Else there may be nothing to compare, for the reasons just given.
            raise
    return 1 if failures else 0
