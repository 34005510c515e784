"""`zoo.train`."""

from pathlib import Path
from typing import Any

from common.runner.loading.algorithm import find_algorithm
from common.runner.runs.report import point_to_diagnosis
from common.runner.runs.run import Run
from common.runner.runs.runner import start
from common.runner.runs.session import Display
from common.runner.settings.layers import resolve


def train(
    algo: str | Path,
    env: Any = None,
    *,
    out: str | Path | None = None,
    config: str | Path | None = None,
    save: bool = True,
    quiet: bool = False,
    tensorboard: bool = False,
    **settings: Any,
) -> Run:
    """Trains an algorithm, by name or folder, as `zoo train` does. Each flag is a keyword.

    `env` may also be a class, or a function that makes a new environment. `save=False` writes nothing.
    """
    algorithm = find_algorithm(algo)
    resolved, factory = resolve(algorithm, settings | {"env": env}, config)
    run = start(algorithm, resolved, factory, Display(quiet, tensorboard), out, save)
    if not quiet:
        point_to_diagnosis(run, "zoo.diagnose(run)")
    return run
