"""Draws the pictures of a finished run, such as one from a sweep."""

from typing import Any

from common.errors import UsageError
from common.runner import Parser

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)


def run(run: str, algo: str | None, **overrides: Any) -> None:
    from contextlib import closing

    from common.runner import Painter, Results, open_env, open_run, read_episodes, read_rewards, read_rows

    stored = open_run(run, "plot", algo, **overrides)
    folder = stored.folder
    if not folder.summary.exists():
        raise UsageError(
            f"{run} did not finish. `zoo resume` finishes it, and `zoo compare` draws its curve."
        )
    results = Results(folder.results, stored.record, Painter())
    results.draw_rewards("train", read_episodes(folder.episodes)[:, 2])
    results.draw_evaluations(read_rows(folder.evaluations))
    results.draw_rewards("eval", read_rewards(folder.results, "eval"))
    results.draw_metrics(read_rows(folder.metrics))
    with closing(open_env(stored.request)) as env:
        results.finish(env, stored.agent(env))
    print(f"Pictures: {folder.results}")
