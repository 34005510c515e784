"""`zoo grade`: marks each student's hand-in in a process of its own."""

import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path, PurePosixPath

from common.errors import UsageError
from common.runner import deferred_interrupts, functions_of, progress_bar

from .._check.homework import blanked
from .._check.parents import named_parent
from .hand_ins import HandIn, find_homework, hand_ins
from .sheet import NOT_MARKED, Row, without_paths, write_sheet
from .supervisor import Assignment, mark_folder

__all__ = ["Assignment", "grade"]


def grade(paths: Sequence[str], assignment: Assignment, out: Path, workers: int, quiet: bool) -> list[Row]:
    """Writes the sheet again after each hand-in, so that an interrupt keeps the rows so far."""
    if out.suffix.lower() != ".csv" or out.exists():
        raise UsageError(f"--out must be a new file that ends in .csv, and {out} is not.")
    found, stop = hand_ins(paths), threading.Event()
    handout = blanked(named_parent(assignment.like), assignment.functions)
    files = {name: each.file for name, each in functions_of(handout).items()}
    rows: dict[int, Row] = {}
    write_sheet(out, [], assignment.functions)
    with (
        deferred_interrupts(at_once=True),
        ThreadPoolExecutor(workers) as threads,
        closing(progress_bar("grade", len(found), quiet)) as bar,
    ):
        try:
            pending = {
                threads.submit(_row, each, assignment, handout, files, stop): place
                for place, each in enumerate(found)
            }
            for finished in as_completed(pending):
                rows[pending[finished]] = finished.result()
                write_sheet(out, [rows[place] for place in sorted(rows)], assignment.functions)
                bar.update()
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)
    return [rows[place] for place in sorted(rows)]


def _row(
    hand_in: HandIn,
    assignment: Assignment,
    handout: Mapping[str, bytes],
    file_of: Mapping[str, str],
    stop: threading.Event,
) -> Row:
    """A file that was not handed in is taken from the handout, which has the assigned functions blank."""
    row = Row(hand_in.name, dict.fromkeys(assignment.functions, NOT_MARKED))
    spares = {PurePosixPath(name): text for name, text in handout.items()}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "homework").resolve()
        try:
            homework = find_homework(hand_in, handout, min(file_of[name] for name in assignment.functions))
            for name, content in (spares | homework.files).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            progress = mark_folder(folder, assignment, stop)
        except (UsageError, OSError) as error:
            row.reasons.append(without_paths(str(error), folder))
            return row
    for mark in progress.marks or ():
        if mark.result == "to write" and PurePosixPath(file_of[mark.name]) not in homework.files:
            row.reasons.append(f"{mark.name}: {NOT_MARKED}. {file_of[mark.name]} was not handed in.")
            continue
        (row.assigned if mark.name in row.assigned else row.others)[mark.name] = mark.result
        if mark.result != "ok":
            row.reasons.append(without_paths(f"{mark.name}: {mark.result}. {' '.join(mark.reasons)}", folder))
    row.reasons += filter(None, [without_paths(progress.reason, folder), *homework.notes])
    return row
