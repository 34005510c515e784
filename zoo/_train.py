"""`zoo.train`."""

from pathlib import Path
from typing import Any

from common.runner import Display, Run, find_algorithm, point_to_diagnosis, resolve, start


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
    run = start(resolve(algorithm, settings | {"env": env}, config), Display(quiet, tensorboard), out, save)
    if not quiet:
        point_to_diagnosis(run)
    return run
