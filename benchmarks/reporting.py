"""The seconds that the report, with its clips and its picture of the policy, adds to each default run."""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from unittest.mock import patch

from .measuring import CHECKOUT

_PARTS = ("policy.plot_policy", "before_and_after", "write_report")


def train(algo: str, out: str) -> None:
    """In a new process, so that the imports for drawing the environment count too."""
    import zoo
    from common.runner.plots.painter import Painter

    draw, seconds = Painter.draw, dict.fromkeys(_PARTS, 0.0)

    def timed(painter, plot, *arguments):
        start, result = time.perf_counter(), draw(painter, plot, *arguments)
        if (name := getattr(plot, "__name__", plot)) in seconds:
            seconds[name] += time.perf_counter() - start
        return result

    import common.runner.plots.rewards  # noqa: F401  (Every run imports matplotlib, for its curves.)

    start = time.perf_counter()
    with patch.object(Painter, "draw", timed):
        zoo.train(algo, out=out, quiet=True)
    added, parts = sum(seconds.values()), ", ".join(f"{name} {each:.2f}" for name, each in seconds.items())
    print(f"{algo}: {added:.2f} s, {added / (time.perf_counter() - start):.0%} of the run ({parts})")


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for algo in options.algos:
            subprocess.run(
                [sys.executable, "-m", __name__, algo, Path(folder, algo)], cwd=CHECKOUT, check=True
            )


if __name__ == "__main__":
    train(*sys.argv[1:])
