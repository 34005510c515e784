"""How often `zoo diagnose` is right: python -m benchmarks.diagnosing development|held_out|defaults"""

import argparse
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import zoo
from common._folder.run_folder import RunFolder
from common._loading.algorithm import bundled_names
from common.errors import ZooWarning

from .spoiled import DEVELOPMENT, HELD_OUT, Case

SLOW = ("a2c", "savn")  # Their default runs get the first seed alone.


class Outcome(NamedTuple):
    right: bool  # Whether the expected finding came first.
    helped: bool | None  # Whether the first finding's advice raised the score. None without a finding.


def trained(out: Path, algo: str, settings: dict[str, Any]) -> float:
    """The score in the task's own units, or −∞ if the run fails. A run that is there already is kept."""
    if not out.exists():
        with warnings.catch_warnings(action="ignore", category=ZooWarning), suppress(zoo.RunError):
            zoo.train(algo, out=out, quiet=True, **settings)
    summary = RunFolder(out).read_summary() or {"eval_mean": -float("inf")}
    return summary["eval_mean"] / settings.get("env_args", {}).get("rewards", 1)


def examine(case: Case, out: Path) -> Outcome:
    score = trained(out, case.algo, case.settings)
    findings = zoo.diagnose(out).findings
    names = [each.name for each in findings]
    line = f"{out.name:>2} {case.algo}, {case.finding}: found {names}, score {score:.4g}"
    if not findings:
        print(line, flush=True)
        return Outcome(False, None)
    advice = findings[0].settings
    if findings[0].name == "scale" and not advice:  # It advises the task's own units.
        advice = {"env_args": {"name": case.settings["env_args"]["name"]}}
    after = trained(out.with_name(f"{out.name}-advised"), case.algo, case.settings | advice)
    print(f"{line}; with {advice}: {after:.4g}", flush=True)
    return Outcome(findings[0].name == case.finding, after > score)


def spoiled(cases: Sequence[Case], out: Path) -> list[Outcome]:
    return [examine(case, out / str(number)) for number, case in enumerate(cases)]


def default_faults(seeds: int, out: Path) -> tuple[int, list[str]]:
    """How many default runs were examined, and the names of those that got a fault."""
    runs = [(algo, seed) for algo in bundled_names() for seed in range(1, 2 if algo in SLOW else seeds + 1)]
    faults = []
    for algo, seed in runs:
        folder = out / f"{algo}-{seed}"
        trained(folder, algo, {"seed": seed})
        diagnosis = zoo.diagnose(folder)
        if diagnosis.findings:
            print(diagnosis, end="\n\n", flush=True)
        faults += [folder.name] * (not diagnosis.passed)
    return len(runs), faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.diagnosing")
    parser.add_argument("which", choices=("development", "held_out", "defaults"))
    parser.add_argument("--seeds", type=int, default=5, help="of each default run but the slow ones")
    parser.add_argument("--out", type=Path, default=Path("outputs/diagnosing"), help="its runs are reused")
    options = parser.parse_args()
    out = options.out / options.which
    if options.which == "defaults":
        count, faults = default_faults(options.seeds, out)
        print(f"{len(faults)} of {count} default runs get a fault.", *faults)
        return
    outcomes = spoiled(HELD_OUT if options.which == "held_out" else DEVELOPMENT, out)
    helped = [each.helped for each in outcomes if each.helped is not None]
    print(f"The right finding comes first for {sum(each.right for each in outcomes)} of {len(outcomes)}.")
    print(f"The first finding's advice raises the score for {sum(helped)} of {len(helped)}.")


if __name__ == "__main__":
    main()
