"""Whole default commands against the same commands at commit eabe075, in turns, and sweeps of ten seeds."""

import json
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median

from .measuring import CHECKOUT, ZOO, command, ratios, spread

_RELEASE = "eabe075"


def train(checkout: Path, algo: str, seed: int) -> float:
    """`python -m` finds the packages of the folder that it runs in."""
    with tempfile.TemporaryDirectory() as out:
        return command([*ZOO, "train", algo, "--seed", seed, "--out", out, "--quiet"], checkout)[0]


def sweep(algo: str) -> tuple[float, float]:
    """The seconds of the command, and those of all its runs' training."""
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = command([*ZOO, "sweep", algo, "--seeds", 10, "--workers", 2, "--quiet"], out)
        summaries = [json.loads(path.read_text()) for path in Path(out).rglob("summary.json")]
    return seconds, sum(summary["train_seconds"] for summary in summaries)


def run(options: Namespace) -> None:
    repeats, then = range(1, 1 + (options.repeats or 5)), {}
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder)
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "x"], input=archive, cwd=release, check=True)
        command([sys.executable, "-m", "compileall", "-q", "."], release)
        for algo in dict.fromkeys(["q_learning", *options.algos]):
            turns = [(train(CHECKOUT, algo, seed), train(release, algo, seed)) for seed in repeats]
            now, then[algo] = zip(*turns, strict=True)
            print(
                f"{algo}: {ratios(now, then[algo])}; {spread(now, ' s')} against {spread(then[algo], ' s')}"
            )
    seconds = [sweep("q_learning")[0] for _ in repeats]
    times = median(seconds) / median(then["q_learning"])
    print(f"ten seeds of q_learning: {spread(seconds, ' s')}, {times:.2f}× one run's command at {_RELEASE}")
    whole, training = zip(*(sweep("ppo") for _ in repeats), strict=True)
    halves = [each / 2 for each in training]
    print(f"ten seeds of ppo: {spread(whole, ' s')}, {ratios(whole, halves)} half of their training time")
