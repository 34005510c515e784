"""Makes outputs/reference/ again: python -m benchmarks.reference [NAME…]. With no name, all of it."""

import shutil
import subprocess
import sys
from pathlib import Path

import zoo
from common._algorithm import bundled_names, find_algorithm
from common._run_folder import RunFolder, env_folder_name
from zoo._reference import ROOT, pack

from .measuring import ZOO

_CHECKOUT = Path(__file__).parents[1]
_SCRATCH = _CHECKOUT / "outputs" / ".reference-runs"  # An interrupted job goes on from here.
# For each name: the algorithm, its environment and the number of seeds.
RESULTS = {name: (name, find_algorithm(name).config_class.env, 10) for name in bundled_names()}


def _git(*words: str) -> str:
    return subprocess.run(
        ["git", *words], cwd=_CHECKOUT, capture_output=True, text=True, check=True
    ).stdout.strip()


def make(name: str, commit: str) -> None:
    algo, env, seeds = RESULTS[name]
    scratch, target = _SCRATCH / commit / name, ROOT / env_folder_name(env) / algo
    subprocess.run(
        [*ZOO, "sweep", algo, "--env", env, "--seeds", str(seeds), "--out", str(scratch)], check=True
    )
    shutil.rmtree(target, ignore_errors=True)
    for config in scratch.rglob("config.json"):
        pack(RunFolder(config.parent), RunFolder(target / config.parent.name), commit)
    zoo.compare(target).figure.savefig(ROOT / f"{name}.png", dpi=80)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(RESULTS):
        sys.exit(f"There is no reference result {unknown.pop()}. Choose from: {', '.join(RESULTS)}.")
    if _git("status", "--porcelain", "algos/*.py", "common", "envs"):
        sys.exit("A reference result records its commit. Commit your changes first.")
    commit = _git("rev-parse", "--short=12", "HEAD")
    for name in names or RESULTS:
        make(name, commit)
    zoo.compare(ROOT / "CartPole-v1").figure.savefig(ROOT / "CartPole-v1.png")
    shutil.rmtree(_SCRATCH)


if __name__ == "__main__":
    main(sys.argv[1:])
