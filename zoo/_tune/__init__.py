"""`zoo tune`: searches hyperparameters, and confirms the best trial on seeds that the search never used."""

import dataclasses
import sys
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import RunError, UsageError
from common.runner import (
    RunFolder,
    command,
    deferred_interrupts,
    digest,
    exclusive,
    find_algorithm,
    progress_bar,
    read_rows,
    warn,
)

from .._compare import compare
from .._results.statistics import FEWEST_SEEDS, difference_interval, iqm
from .._sweep import Pool, open_pool, outcome_of, receive, sweep, validate, worker
from .._sweep.plan import MAX_RUNS, Job, apart_from_older, plan
from .best import best_settings, save_best, with_relative_paths
from .ranges import corners, read_ranges
from .search import Search, Trial

MAX_TRIALS = 1000
MAX_SEEDS = MAX_RUNS // 2  # The best trial and the defaults each run on them.
_FIRST_NEW_SEED = MAX_TRIALS + 1


@dataclass(frozen=True)
class Request:
    name: str
    fixed: dict[str, Any]
    file: str | None
    out: Path
    workers: int
    scheduler: str | None
    quiet: bool

    def jobs(self, values: dict[str, Any], seeds: range, label: str = "") -> list[Job]:
        fixed = self.fixed | ({"label": label} if label else {})
        return plan(
            [self.name], seeds, fixed, {key: [str(value)] for key, value in values.items()}, self.file
        )


def tune(request: Request, varied: dict[str, list[str]], trials: int, seeds: int) -> None:
    out, algorithm = request.out, find_algorithm(request.name)
    ranges = read_ranges(algorithm, with_relative_paths(varied))
    if trials > MAX_TRIALS:
        raise UsageError(f"--trials is at most {MAX_TRIALS:,}.")
    if not FEWEST_SEEDS <= seeds <= MAX_SEEDS:
        raise UsageError(f"--seeds must be at least {FEWEST_SEEDS} and at most {MAX_SEEDS:,}.")
    if out.exists() and not (out / "search.json").exists() and (not out.is_dir() or any(out.glob("[!.]*"))):
        raise UsageError(f"{out} already holds something. Choose another --out.")
    (defaults,) = request.jobs({}, range(1, 2))
    extremes = [job for values in corners(ranges) for job in request.jobs(values, range(1, 2))]
    fingerprint = digest({"": repr((defaults.variant, sorted(ranges.items()))).encode()})
    with ExitStack() as stack:
        stack.enter_context(deferred_interrupts(at_once=True))
        pool = stack.enter_context(
            closing(open_pool(min(request.workers, trials), request.scheduler, out / "trials"))
        )
        validate(pool, [defaults, *extremes])
        stack.enter_context(exclusive(out / ".lock", f"Another search is writing to {out}."))
        search = Search(out, fingerprint, ranges)
        try:
            _run_trials(request, search, pool, trials)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("The same command goes on from here.")
            raise
    if not search.finished:
        raise RunError("No trial finished, for the reasons above.")
    best = max(search.finished, key=lambda trial: (trial.score, sum(trial.best_so_far)))
    states = ", ".join(f"{n} {state}" for state, n in Counter(t.state for t in search.trials).items())
    shown = " ".join(f"{name}={value}" for name, value in best.values.items())
    print(
        f"Trials: {states}. The best is trial {best.number}, with {best.score:.4g} on its one seed: {shown}"
    )
    (job,) = request.jobs(best.values, range(1, 2))
    file = save_best(best_settings(algorithm, job.settings, best), best, search, out)
    if file.name != "best.toml":
        print(f"best.toml was edited, and stays as it is. The best trial's settings are in {file.name}.")
    _confirm(request, best, range(_FIRST_NEW_SEED, _FIRST_NEW_SEED + seeds))
    print(f"To use them: {command('zoo', 'train', request.name, '--config', file)}")


def _run_trials(request: Request, search: Search, pool: Pool, count: int) -> None:
    waiting = [trial for trial in search.trials if trial.state == "running"]  # From before an interrupt.
    running: dict[Future, tuple[Trial, Path]] = {}
    with closing(progress_bar("tune", count, request.quiet, len(search.trials) - len(waiting))) as bar:
        while running or waiting or len(search.trials) < count:
            if len(running) < pool.size and (waiting or len(search.trials) < count):
                trial = waiting.pop(0) if waiting else search.propose()
                try:
                    (job,) = request.jobs(trial.values, range(trial.number, trial.number + 1))
                except UsageError as refusal:  # Two of its values do not go together.
                    _close(search, trial, None, worker.Outcome(str(refusal)))
                    continue
                job = dataclasses.replace(job, bars=tuple(trial.bars))
                running[pool.submit(worker.train, job)] = trial, request.out / "trials" / job.place
                continue
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                _close(search, *running.pop(future), outcome_of(future))
                bar.update()


def _close(search: Search, trial: Trial, path: Path | None, outcome: worker.Outcome) -> None:
    if path:
        receive(path, outcome)
    if outcome.error or not path:
        trial.state = "failed"
        warn(f"Trial {trial.number} failed: {outcome.error}")
    else:
        folder = RunFolder(path)
        summary = folder.read_summary()
        trial.state, trial.score = ("finished", summary["eval_mean"]) if summary else ("stopped", None)
        trial.best_so_far = list(accumulate((row["mean"] for row in read_rows(folder.evaluations)), max))
    search.save()


def _confirm(request: Request, best: Trial, seeds: range) -> None:
    out = request.out / "confirmation"
    tuned, defaults = request.jobs(best.values, seeds, "tuned"), request.jobs({}, seeds, "defaults")
    groups = apart_from_older(tuned, out), apart_from_older(defaults, out)
    jobs = [job for pair in zip(*groups, strict=True) for job in pair]
    failures = sweep(jobs, out, request.workers, request.scheduler, request.quiet)
    for path, error in failures.items():
        print(f"error: {path} failed: {error}", file=sys.stderr)
    if failures:
        raise RunError(f"{len(failures)} runs failed, so the best trial is not confirmed.")
    comparison = compare([out / group[0].variant for group in groups], request.out, model="kept")
    scores = {row.label: np.array(row.scores) for row in comparison.rows}
    print(f"\nOn {len(seeds)} seeds that the search never used:\n{comparison.text}\n")
    print(verdict(scores["tuned"], scores["defaults"]))
    print(f"Picture: {comparison.path}")


def verdict(tuned: np.ndarray, defaults: np.ndarray) -> str:
    low, high = difference_interval(tuned, defaults)
    gain = f"The tuned settings gain {iqm(tuned) - iqm(defaults):.4g} (95% interval {low:.4g} to {high:.4g})."
    if low <= 0 <= high:
        return f"{gain} That is within the noise, so the defaults may be just as good."
    return f"{gain} They are {'better' if low > 0 else 'worse'} than the defaults."
