"""Flags that several commands have."""

import re
import time
from typing import Any

from common.config import Count
from common.errors import UsageError
from common.runner import Parser, add_wrapper_flag, convert, read_env_args, read_pairs, usable_cores


def add_run_flags(parser: Parser, optional: bool = False) -> None:
    """For a command that opens a run folder. `optional` also allows random play on an environment."""
    add = parser.add_argument
    add("run", metavar="RUN", nargs="?" if optional else None, help="a run folder")
    add("--algo", metavar="FOLDER", help="the algorithm's folder, for a run of your own code")
    add("--env", help="the environment, if it is your own" + "; without a run, random play on it" * optional)
    add_wrapper_flag(parser, "the wrappers, if any is your own")
    add("--model", metavar="M", help="where a language model's folder is now, if it has moved")
    add("--device", metavar="auto|cpu|cuda|mps")


def add_play_flags(
    parser: Parser, seed_help: str = "default: the run's, which repeats its final evaluation"
) -> None:
    parser.add_env_args("arguments of the environment's constructor, in place of the run's")
    parser.add_argument("--max-episode-steps", metavar="N", help="another time limit")
    parser.add_argument("--seed", metavar="N", help=seed_help)


def add_set_flag(parser: Parser) -> None:
    parser.add_argument(
        "--set", dest="fixed", nargs="+", action="extend", default=[], metavar="K=V", help="a setting"
    )


def add_many_runs_flags(parser: Parser, vary_form: str, vary_help: str) -> None:
    """For `zoo sweep` and `zoo tune`."""
    add = parser.add_argument
    add("--vary", dest="varied", nargs="+", action="extend", default=[], metavar=vary_form, help=vary_help)
    add_set_flag(parser)
    add("--env", help="default: the algorithm's own")
    parser.add_env_args("arguments of the environment's constructor")
    add_wrapper_flag(parser, "Gymnasium wrappers, innermost first")
    add("--config", metavar="FILE", help="a TOML file of settings")
    add("--workers", metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
    add("--quiet", action="store_true", help="no progress bar")


def read_many_runs_flags(
    env: str | None,
    env_args: list[str] | None,
    wrapper: list[str] | None,
    fixed: list[str],
    varied: list[str],
    workers: str | None,
    scheduler: str | None,
) -> tuple[dict[str, Any], dict[str, list[str]], int]:
    """The settings of all runs, the words for each varied one, and the number of workers."""
    if workers and scheduler:
        raise UsageError("--workers counts local processes, so it does not go with --scheduler.")
    settings: dict[str, Any] = read_pairs(fixed, "--set")
    settings |= {key: value for key, value in (("env", env), ("env_args", read_env_args(env_args))) if value}
    settings |= {} if wrapper is None else {"wrapper": wrapper}
    comma = re.compile(r",(?![^()]*\))")  # Not one between a wrapper's arguments.
    values = {key: comma.split(text) for key, text in read_pairs(varied, "--vary").items()}
    return settings, values, convert("workers", Count, workers or usable_cores())


def timestamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")
