"""Evaluates a run's saved model, and leaves the run as it was."""

from contextlib import closing
from typing import Any

from common.runner.settings.flags import Parser, read_env_args

from ._shared import add_play_flags, add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    add_play_flags(parser)
    parser.add_argument("--eval-episodes", metavar="N", help="default: as many as in the run")


def run(run: str, algo: str | None, env_args: list[str] | None, **overrides: Any) -> None:
    from common.config import NO_TASK
    from common.runner.kinds.preferences import final_evaluation
    from common.runner.runs.report import pairs_text, score_text
    from common.runner.runs.stored import open_run

    stored = open_run(run, "eval", algo, env_args=read_env_args(env_args), **overrides)
    config = stored.config
    with closing(stored.open_env()) as env:
        result = final_evaluation(config, env, stored.agent(env))
    print(f"{stored.record['algo']} on {config.env}, evaluation seed {config.seed}")
    if config.env == NO_TASK:
        return print(pairs_text(result.mean, len(result.rewards)))
    print(score_text(result.mean, result.std, config.eval_episodes, result.measures))
