"""Compares the reward curves and scores of runs and logs."""

from typing import Any

from common.runner import Parser

from ._shared import timestamp


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a run, a folder of runs, a CSV log or train_rewards.npy"
    )
    parser.add_argument(
        "--column",
        nargs="+",
        action="extend",
        metavar="ROLE=NAME",
        help="which column of a CSV log holds the reward, step_reward, step, length, seconds, episode, algo, "
        "seed, run or env. The name none ignores that role",
    )
    add_comparison_flags(parser)


def add_comparison_flags(parser: Parser) -> None:
    """`zoo sweep` has these too."""
    add = parser.add_argument
    add("--out", metavar="DIR", help="where the results go (default: under outputs/)")
    add("--x", metavar="steps|episodes|seconds", help="the horizontal axis (default: steps)")
    add("--y", metavar="NAME", help="draw this logged scalar, such as loss, instead of the reward")
    add("--metric", default="train", metavar="train|eval", help="which reward to draw (default: train)")
    add("--model", default="last", metavar="last|kept", help="whose score the table gives (default: last)")
    add("--smooth", metavar="N", help="episodes to average (default: the last tenth of the steps so far)")
    add("--format", default="png", metavar="png|svg|pdf|html", help="html is a whole report (default: png)")
    add("--size", metavar="WxH", help="the figure's width and height in inches, such as 6x4")
    add("--title", metavar="TEXT", help="in place of the environment's name")
    add("--plain", action="store_true", help="for a paper: without single runs and notes")
    add("--reference", action="store_true", help="add the bundled results on the same environment")


def run(paths: list[str], out: str | None, **options: Any) -> None:
    from .._compare import compare

    comparison = compare(paths, out or f"outputs/comparisons/{timestamp()}", **options)
    print(f"{comparison.text}\n\n{'Page' if options['format'] == 'html' else 'Picture'}: {comparison.path}")
