"""`zoo compare` on 1,000 runs of 10,000 episodes and on one of a million, beside pandas just reading them."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from .measuring import ZOO, command

_READ = """
import pathlib, sys, pandas
for file in pathlib.Path(sys.argv[1]).rglob("episodes.csv"):
    pandas.read_csv(file)
"""


def write_runs(template: Path, folder: Path, runs: int, episodes: int) -> None:
    """Made-up episodes in real run folders, in groups of a hundred seeds."""
    rng, config = np.random.default_rng(0), json.loads((template / "config.json").read_text())
    for number in range(runs):
        results = folder / str(number) / "results"
        results.mkdir(parents=True)
        (results.parent / "config.json").write_text(
            json.dumps(config | {"seed": number, "lr": (number // 100 + 1) / 20})
        )
        (results / "summary.json").write_bytes((template / "results/summary.json").read_bytes())
        lengths = rng.integers(13, 200, episodes)
        rows = zip(lengths.cumsum().tolist(), rng.normal(-lengths).tolist(), lengths.tolist(), strict=True)
        lines = (
            f"{n},{step},{reward!r},{length},{step / 5e4:.4f}\n"
            for n, (step, reward, length) in enumerate(rows, 1)
        )
        with (results / "episodes.csv").open("w", newline="") as file:
            file.write("episode,step,reward,length,seconds\n")
            file.writelines(lines)


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command([*ZOO, "train", "q_learning", "--out", "template", "--quiet"], folder)
        for runs, episodes in ((1000, 10_000), (1, 1_000_000)):
            write_runs(Path(folder, "template"), Path(folder, str(runs)), runs, episodes)
        for name, path in (("1,000 runs", "1000"), ("one run", "1"), ("its CSV", "1/0/results/episodes.csv")):
            seconds, memory = command([*ZOO, "compare", path], folder)
            reading, _ = command([sys.executable, "-c", _READ, path.split("/")[0]], folder)
            print(f"{name}: {seconds:.1f} s, {memory:.0f} MB; {seconds / reading:.2f}× pandas", flush=True)
