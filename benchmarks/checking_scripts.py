"""How `zoo check` does on standalone scripts: python -m benchmarks.checking_scripts development|held_out

Change the checker only after a look at the first half. It forks, so it needs Linux.
"""

import argparse
import ast
import hashlib
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zoo._check.script import check_script
from zoo._check.script.findings import Place
from zoo._check.script.process import Job, work

from .checking import HALVES
from .mutants import Change, applied
from .script_bugs import bugs_in, fingerprint

SCRIPTS = Path(__file__).with_name("scripts")
_SECONDS = 50


def forked(task: Callable[..., Any], *arguments: Any, seconds: float = _SECONDS) -> Any:
    """The task's result, or None if it fails. A fork need not import the libraries again."""

    def run() -> None:
        os.chdir(scratch)
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
        sending.send(task(*arguments))

    receiving, sending = multiprocessing.Pipe(False)
    with tempfile.TemporaryDirectory() as scratch:
        process = multiprocessing.get_context("fork").Process(target=run)
        process.start()
        process.join(seconds)
        process.kill()
    return receiving.recv() if receiving.poll() else None


def check(source: bytes) -> Any:
    def run(job: Job) -> None:
        forked(work, job)

    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "script.py")).write_bytes(source)
        return check_script(script, run=run)


def is_placed(bug: Change, source: bytes, place: Place) -> tuple[bool, bool]:
    """Whether it names the faulty statement (or a dropped one's neighbour), and that or its function."""
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    ends = [
        (node.lineno, node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno or 0)
        for node in statements
    ]
    first, last = max(each for each in ends if each[0] <= bug.node.lineno)
    reach = bug.kind == "dropped statement"
    line = first - reach <= place.line <= max(first, last) + reach
    return line, line or (place.function == bug.function != "")


def measure(script: Path, most: int, verbose: bool) -> Counter[str]:
    source, counts = script.read_bytes(), Counter[str]()
    report = check(source)
    counts[f"correct script: {report.outcome}"] += 1
    print(
        f"{script.name}: {report.outcome}",
        *[f"\n{report}"] * (verbose and (report.outcome != "same" or not most)),
        flush=True,
    )
    if not most:
        return counts
    start, expected = time.monotonic(), forked(fingerprint, source, None)
    patience = 3 * (time.monotonic() - start) + 2
    for bug in sorted(
        bugs_in(source), key=lambda bug: hashlib.sha256(f"{bug.node.lineno}{bug}".encode()).digest()
    ):
        if counts["bugs"] == most:
            break
        mutant = applied(source, [bug])
        found = forked(fingerprint, mutant, expected[1], seconds=patience)
        if not (found and found[1]) or found == expected:
            counts["no effect" if found == expected else "stops"] += 1
            continue
        start, report = time.monotonic(), check(mutant)
        line, function = is_placed(bug, mutant, report._blamed[0]) if report._blamed else (False, False)
        counts.update(["bugs", report.outcome, *["line"] * line, *["line or function"] * function])
        counts["over half a minute"] += time.monotonic() - start > 30
        if not function:
            remarks = [
                each for each in report.text.splitlines()[1:-2] if verbose and not each.startswith("ok")
            ]
            print(f"  {report.outcome}: line {bug.node.lineno}, {bug}", *remarks, sep="\n    ", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.checking_scripts")
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--scripts", default="*", help="a pattern of their names")
    parser.add_argument("--most", type=int, default=10, help="silent bugs of each script (default: 10)")
    parser.add_argument("--verbose", action="store_true", help="print the reports")
    options = parser.parse_args()
    os.environ["MPLBACKEND"] = "agg"
    import matplotlib.pyplot  # noqa: F401
    import torch

    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)]).step()  # It imports much.
    total = Counter[str]()
    for script in sorted((SCRIPTS / options.half).glob(f"{options.scripts}.py")):
        total += measure(script, options.most, options.verbose)
    for name, count in sorted(total.items()):
        is_share = name not in ("bugs", "stops", "no effect") and not name.startswith("correct")
        print(f"{name}: {count}" + f" ({count / max(1, total['bugs']):.0%})" * is_share)


if __name__ == "__main__":
    main()
