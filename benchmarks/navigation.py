"""The navigation agents in rooms that they never trained in."""

import json
from pathlib import Path

import numpy as np

from common._seeding import Stream
from common.runner.folder.run_folder import RunFolder
from common.runner.runs.stored import open_run
from common.runner.training.evaluation import evaluate_agent
from common.runner.training.opening import open_env
from zoo._results.statistics import interval, iqm

EPISODES = 500
_FILE = "test_rooms.json"


def evaluate_in_test_rooms(run: RunFolder, target: RunFolder) -> None:
    """What `zoo eval RUN --env-args split=test` prints."""
    stored = open_run(run.path, "eval", None, env_args={"split": "test"})
    with open_env(stored.request) as env:
        result = evaluate_agent(env, stored.agent(env), EPISODES, stored.request.config.seed, Stream.FINAL)
    (target.results / _FILE).write_text(json.dumps(result.measures) + "\n")


def table(folders: list[Path]) -> str:
    """In Markdown: the interquartile mean over seeds, and its 95% interval."""

    def cell(file: str, folder: Path, key: str) -> str:
        values = 100 * np.array(
            [json.loads(path.read_text())[key] for path in folder.glob(f"*/results/{file}")]
        )
        return "{:.1f} ({:.1f} to {:.1f})".format(iqm(values), *interval(values))

    columns = [("summary.json", "success_rate"), (_FILE, "success_rate"), (_FILE, "spl")]
    rows = [
        ["agent", "training rooms: % success", "test rooms: % success", "test rooms: 100 × SPL"],
        ["---"] * 4,
    ]
    rows += [[folder.name, *(cell(file, folder, key) for file, key in columns)] for folder in folders]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
