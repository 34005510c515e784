"""Flags that several commands have."""

import time

from common._settings.flags import Parser, add_wrapper_flag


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


def timestamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")
