"""Writes episodes of a run, a scripted policy or random play as a Minari data set."""

from typing import Any

from common.config import Count, NonNegative
from common.runner import Parser, add_wrapper_flag, convert, read_env_args

from ._shared import add_play_flags


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("policy", metavar="RUN|scripted|random", help="who plays")
    add("--out", metavar="FOLDER", required=True, help="a new folder for the data set")
    add("--episodes", default=20, metavar="N", help="default: 20")
    add("--noise", default=0, metavar="X", help="its standard deviation, or the chance of a random action")
    add("--only-successes", action="store_true", help='keep the episodes with info["is_success"]')
    add("--env", help="default: the run's")
    add("--algo", metavar="FOLDER", help="the algorithm's folder, for a run of your own code")
    add_wrapper_flag(parser, "Gymnasium wrappers; default: the run's")
    add_play_flags(parser, "default: the run's, or 1")
    add("--quiet", action="store_true", help="no progress bar")


def run(episodes: str, noise: str, env_args: list[str] | None, **flags: Any) -> None:
    from .._record import record

    count, size = convert("episodes", Count, episodes), convert("noise", NonNegative, noise)
    print(record(episodes=count, noise=size, env_args=read_env_args(env_args), **flags))
