"""`zoo check`: trains an agent on problems with known answers, and names the likely cause of a wrong one."""

from collections.abc import Iterator
from typing import Any

from common._loading.algorithm import Algorithm
from common._messages import did_you_mean
from common.errors import UsageError

from .causes import CAUSES, diagnose
from .problems import ACTION, BOTH, BOUNDS, PROBLEMS
from .trial import Trial, run_trial


def run_trials(
    algorithm: Algorithm, seed: int = 1, settings: dict[str, Any] | None = None
) -> Iterator[Trial]:
    names = [problem.name for problem in PROBLEMS]
    for name in algorithm.check.skip:
        if name not in names:
            raise UsageError(f"CHECK skips {name!r}, which is no check. {did_you_mean(name, names)}")
    discrete, continuous = (kind in algorithm.spaces.actions for kind in ("discrete", "continuous"))
    plan = [(problem, not discrete) for problem in PROBLEMS if problem is not BOUNDS]
    if discrete and continuous:  # The values are learned alike, so only the choice needs a second look.
        plan += [(ACTION, True), (BOTH, True)]
    for problem, as_continuous in plan:
        yield run_trial(algorithm, problem, as_continuous, seed, settings or {})
    if continuous:
        yield run_trial(algorithm, BOUNDS, True, seed, settings or {})
    else:
        yield Trial(BOUNDS, True, skipped="it takes no continuous actions")


def check(algorithm: Algorithm, seed: int, settings: dict[str, Any]) -> int:
    """Prints the report, and gives the exit status."""
    trials = []
    for trial in run_trials(algorithm, seed, settings):
        trials.append(trial)
        if trial.faults:
            print(
                f"FAILED   {trial.name}", trial.problem.story, *trial.faults, sep="\n" + " " * 11, flush=True
            )
        else:
            print(
                f"skipped  {trial.name}: {trial.skipped}" if trial.skipped else f"ok       {trial.name}",
                flush=True,
            )

    failed = sum(bool(trial.faults) for trial in trials)
    skipped = sum(bool(trial.skipped) and not trial.faults for trial in trials)
    print(f"\n{algorithm.name}: {len(trials) - failed - skipped} ok, {failed} wrong, {skipped} skipped.")
    for rank, key in enumerate(diagnose(trials)[:3]):
        print(f"\n{'Also possible' if rank else 'Likely cause'}: {CAUSES[key].text}")
        print(f"  Look at: {CAUSES[key].equation}")
    if failed:
        print("\nA correct agent may just be slow here: try --set steps=N, or CHECK in config.py.")
    return 1 if failed else 0
