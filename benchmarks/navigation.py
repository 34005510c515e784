"""The navigation agents in rooms that they never trained in."""

from pathlib import Path
from typing import Any

import numpy as np

from common._seeding import Stream
from common.runner.folder.reference import read_group
from common.runner.runs.stored import open_run
from common.runner.training.evaluation import evaluate_agent
from common.runner.training.opening import open_env
from zoo._results.statistics import interval, iqm

EPISODES = 500


def evaluate_in_test_rooms(run: Path) -> dict[str, Any]:
    """What `zoo eval RUN --env-args split=test` prints."""
    stored = open_run(run, "eval", None, env_args={"split": "test"})
    with open_env(stored.request) as env:
        result = evaluate_agent(env, stored.agent(env), EPISODES, stored.request.config.seed, Stream.FINAL)
    return result.measures


def table(folders: list[Path]) -> str:
    """In Markdown: the interquartile mean over seeds, and its 95% interval."""
    rows = [
        ["agent", "training rooms: % success", "test rooms: % success", "test rooms: 100 × SPL"],
        ["---"] * 4,
    ]
    for folder in folders:
        runs = read_group(folder)
        training, test = [run.summary for run in runs], [run.further["test_rooms"] for run in runs]
        cells = [_cell(training, "success_rate"), _cell(test, "success_rate"), _cell(test, "spl")]
        rows.append([folder.name, *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(results: list[dict[str, Any]], key: str) -> str:
    values = 100 * np.array([result[key] for result in results])
    return "{:.1f} ({:.1f} to {:.1f})".format(iqm(values), *interval(values))
