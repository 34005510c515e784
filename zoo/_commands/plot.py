"""Draws the pictures and the report of a finished run, such as one from a sweep."""

from typing import Any

from common.errors import UsageError
from common.runner import Parser

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)


def run(run: str, algo: str | None, **overrides: Any) -> None:
    from contextlib import closing

    from common.runner import Painter, Results, as_run, open_env, open_run, read_rewards

    stored = open_run(run, "plot", algo, **overrides)
    folder = stored.folder
    if not folder.summary.exists():
        raise UsageError(
            f"{run} did not finish. `zoo resume` finishes it, and `zoo compare` draws its curve."
        )
    scores, loaded = read_rewards(folder.results, "eval"), as_run(stored)
    results = Results(folder, stored.record, Painter())
    results.draw_metrics(loaded._metrics)
    with closing(open_env(stored.request)) as env:
        results.finish(loaded, stored.request, env, scores, hurry=False)
    print(f"Pictures: {folder.results}")
    if folder.report.exists():
        print(f"Report: {folder.report}")
