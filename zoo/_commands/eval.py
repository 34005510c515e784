"""Evaluates a run's saved model, and leaves the run as it was."""

from contextlib import closing
from typing import Any

from common.runner import Parser, read_env_args

from ._shared import add_play_flags, add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    add_play_flags(parser)
    parser.add_argument("--eval-episodes", metavar="N", help="default: as many as in the run")


def run(run: str, algo: str | None, env_args: list[str] | None, **overrides: Any) -> None:
    from common.runner import Stream, open_env, open_run

    stored = open_run(run, "eval", algo, env_args=read_env_args(env_args), **overrides)
    config, kind = stored.request.config, stored.request.kind
    with closing(open_env(stored.request)) as env:
        result = kind.evaluate(env, stored.agent(env), config.eval_episodes, Stream.FINAL)
    print(f"{stored.record['algo']} on {config.env}, evaluation seed {config.seed}")
    print(kind.score_text(result.mean, result.std, len(result.rewards), result.measures))
