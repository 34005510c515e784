"""`zoo sweep`: algorithms × settings × seeds."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from common.errors import RunError, UsageError
from common.runner import RunFolder, deferred_interrupts, exclusive, progress_bar, warn

from . import worker
from .cluster import ClusterPool
from .local import LocalPool
from .plan import Job

Pool = LocalPool | ClusterPool


def sweep(jobs: list[Job], out: Path, workers: int, scheduler: str | None, quiet: bool) -> dict[Path, str]:
    """Makes the runs that `out` lacks, and gives the error of each one that failed."""
    if (out / "config.json").exists() or (out.exists() and not out.is_dir()):
        raise UsageError(f"{out} is a run or a file. --out must be a folder for the whole sweep.")
    todo = [job for job in jobs if not RunFolder(out / job.place).summary.exists()]
    _tell_of_earlier_runs(jobs, len(jobs) - len(todo), out)
    if not todo:
        return {}
    failures: dict[Path, str] = {}
    with ExitStack() as stack:
        stack.enter_context(deferred_interrupts(at_once=True))
        pool = stack.enter_context(closing(open_pool(min(workers, len(todo)), scheduler, out)))
        validate(pool, todo)
        try:
            stack.enter_context(exclusive(out / ".lock", f"Another sweep is writing to {out}."))
            bar = stack.enter_context(closing(progress_bar("sweep", len(todo), quiet)))
            done = 0

            def show() -> None:
                failed = f", {len(failures)} failed" if failures else ""
                bar.set_postfix_str(f"{done} of {len(todo)} runs{failed}", refresh=False)
                bar.update(max(0, min(done + pool.under_way(), len(todo)) - bar.n))

            for job, outcome in _outcomes(pool, worker.train, todo, show):
                done += 1
                receive(out / job.place, outcome)
                if outcome.error:
                    failures[out / job.place] = outcome.error
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("The same command goes on from here.")
            raise
    return failures


def open_pool(workers: int, scheduler: str | None, out: Path) -> Pool:
    return ClusterPool(scheduler) if scheduler else LocalPool(workers, out)


def _tell_of_earlier_runs(jobs: list[Job], finished: int, out: Path) -> None:
    if finished:
        print(f"{finished} of {len(jobs)} runs are already finished.")
    planned = {out / job.variant for job in jobs}
    for variant in sorted(planned):
        siblings = variant.parent.iterdir() if variant.parent.is_dir() and not variant.exists() else ()
        if any(other.name[:-8] == variant.name[:-8] and other not in planned for other in siblings):
            warn(f"The code or settings of {variant.parent.name} changed. It runs again, beside the old.")


def validate(pool: Pool, jobs: list[Job]) -> None:
    one_of_each = list({job.variant: job for job in jobs}.values())
    for job, outcome in _outcomes(pool, worker.validate, one_of_each, lambda: None):
        if outcome.refused:
            raise UsageError(outcome.error)
        if outcome.error:
            raise RunError(f"{job.variant} cannot start:\n{outcome.error}")


def _outcomes(
    pool: Pool, task: worker.Task, jobs: list[Job], show: Callable[[], None]
) -> Iterator[tuple[Job, worker.Outcome]]:
    pending = {pool.submit(task, job): job for job in jobs}
    while pending:
        finished, _ = wait(pending, timeout=0.5, return_when=FIRST_COMPLETED)
        for future in finished:
            yield pending.pop(future), outcome_of(future)
        show()


def outcome_of(future: Future) -> worker.Outcome:
    try:
        outcome = future.result()
    except Exception as error:  # Its process or its worker was lost.
        outcome = worker.Outcome(str(error) or repr(error))
    for note in outcome.notes:
        warn(note)
    return outcome


def receive(path: Path, outcome: worker.Outcome) -> None:
    folder = RunFolder(path)
    if outcome.files:
        arriving = path.with_name(f".{path.name}")
        shutil.rmtree(arriving, ignore_errors=True)
        try:
            for name, content in outcome.files.items():
                (arriving / name).parent.mkdir(parents=True, exist_ok=True)
                (arriving / name).write_bytes(content)
            RunFolder(arriving).write_record(outcome.record)
            worker.discard_unfinished(path)
            arriving.rename(path)
        except OSError as error:
            raise RunError(
                f"Cannot write {path}: {error.strerror}. The same command goes on from here."
            ) from None
    if outcome.error and not folder.failure.exists():  # Without this file, a comparison would miss the run.
        with suppress(OSError):
            folder.write_failure(outcome.error)
