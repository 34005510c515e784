"""How often `zoo diagnose` is right: python -m benchmarks.diagnosing development|held_out"""

import argparse
import math
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import zoo
from common.errors import ZooWarning
from common.runner.diagnosis.curves import Point
from common.runner.folder.run_folder import RunFolder

from .spoiled import DEVELOPMENT, HELD_OUT, Case


class Outcome(NamedTuple):
    right: bool  # Whether the expected finding came first.
    helped: bool | None  # Whether its advice raised the score by two standard errors. None if not tried.


def trained(out: Path, algo: str, settings: dict[str, Any]) -> Point:
    """The score in the task's own units, or −∞ if the run fails. A run that is there already is kept."""
    if not out.exists():
        with warnings.catch_warnings(action="ignore", category=ZooWarning), suppress(zoo.RunError):
            zoo.train(algo, out=out, quiet=True, **{"interim_episodes": 4} | settings)
    folder = RunFolder(out)
    if not (summary := folder.read_summary()):
        return Point(0, -math.inf, 0)
    unit = settings.get("env_args", {}).get("rewards", 1)
    error = summary["eval_std"] / math.sqrt(folder.read_record()["eval_episodes"])
    return Point(summary["steps"], summary["eval_mean"] / unit, error / unit)


def examine(case: Case, out: Path, no_advice: list[str]) -> Outcome:
    before = trained(out, case.algo, case.settings)
    findings = zoo.diagnose(out).findings
    names = [each.name for each in findings]
    line = f"{out.name:>2} {case.algo}, {case.finding}: found {names}, score {before.mean:.4g}"
    right = names[:1] == [case.finding]
    if not findings or case.algo in no_advice:
        print(line, flush=True)
        return Outcome(right, None)
    advice = findings[0].settings
    after = trained(out.with_name(f"{out.name}-advised"), case.algo, case.settings | advice)
    helped = after.is_above(before, errors=2)
    print(f"{line}; with {advice}: {after.mean:.4g}" + ", no help" * (not helped), flush=True)
    return Outcome(right, helped)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.diagnosing")
    parser.add_argument("which", choices=("development", "held_out"))
    parser.add_argument("--out", type=Path, default=Path("outputs/diagnosing"), help="its runs are reused")
    parser.add_argument("--no-advice", nargs="+", default=[], metavar="ALGO", help="do not train these again")
    options = parser.parse_args()
    out = options.out / options.which
    cases = HELD_OUT if options.which == "held_out" else DEVELOPMENT
    with mock.patch("common.runner.plots.painter.Painter.draw"):  # Nobody looks at the pictures.
        outcomes = [examine(case, out / str(n), options.no_advice) for n, case in enumerate(cases)]
    helped = [each.helped for each in outcomes if each.helped is not None]
    print(f"The right finding comes first for {sum(each.right for each in outcomes)} of {len(outcomes)}.")
    print(f"The first finding's advice helps for {sum(helped)} of {len(helped)}.")


if __name__ == "__main__":
    main()
