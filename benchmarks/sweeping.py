"""`zoo sweep` of DQN's default run on 16 seeds: two workers against one, as whole commands."""

import tempfile
from argparse import Namespace

from .measuring import ZOO, command, ratios, spread


def run(options: Namespace) -> None:
    def seconds(workers: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return command([*ZOO, "sweep", "dqn", "--seeds", 16, "--workers", workers, "--quiet"], folder)[0]

    one, two = zip(*[(seconds(1), seconds(2)) for _ in range(options.repeats or 5)], strict=True)
    print(f"{ratios(one, two)}; one worker {spread(one, ' s')}, two {spread(two, ' s')}")
