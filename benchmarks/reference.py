"""Makes outputs/reference/ again: python -m benchmarks.reference [NAME…]. With no name, the default runs."""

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
# For each name: the algorithms, their environment and the number of seeds.
RESULTS = {name: ([name], find_algorithm(name).config_class.env, 10) for name in bundled_names()}
LONG_RESULTS = {"sim": (["ppo", "random_agent"], "zoo/Sim-v0", 3)}  # Made only when named.


def _git(*words: str) -> str:
    return subprocess.run(
        ["git", *words], cwd=_CHECKOUT, capture_output=True, text=True, check=True
    ).stdout.strip()


def make(name: str, commit: str) -> None:
    algos, env, seeds = (RESULTS | LONG_RESULTS)[name]
    targets = [ROOT / env_folder_name(env) / algo for algo in algos]
    for target in targets:
        scratch = _SCRATCH / commit / name / target.name
        subprocess.run(
            [*ZOO, "sweep", target.name, "--env", env, f"--seeds={seeds}", f"--out={scratch}"], check=True
        )
        shutil.rmtree(target, ignore_errors=True)
        for config in scratch.rglob("config.json"):
            pack(RunFolder(config.parent), RunFolder(target / config.parent.name), commit)
    zoo.compare(targets).figure.savefig(ROOT / f"{name}.png", dpi=80)
    if env == "CartPole-v1":  # The README's picture.
        zoo.compare(ROOT / env).figure.savefig(ROOT / f"{env}.png")
    shutil.rmtree(_SCRATCH / commit / name)


def main(names: list[str]) -> None:
    if unknown := set(names) - {*RESULTS, *LONG_RESULTS}:
        sys.exit(
            f"There is no reference result {unknown.pop()}. Choose from: {', '.join(RESULTS | LONG_RESULTS)}."
        )
    if _git("status", "--porcelain", "algos/*.py", "common", "envs"):
        sys.exit("A reference result records its commit. Commit your changes first.")
    commit = _git("rev-parse", "--short=12", "HEAD")
    for name in names or RESULTS:
        make(name, commit)


if __name__ == "__main__":
    main(sys.argv[1:])
