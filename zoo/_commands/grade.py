"""Marks a class's homework, and writes a spreadsheet. It runs their code, and is no sandbox."""

from pathlib import Path

from common.config import Count, Positive, Whole
from common.errors import UsageError
from common.runner import Parser, convert, usable_cores


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("folders", metavar="HAND-IN", nargs="+", help="each student's folder, archive or files")
    add(
        "--like",
        required=True,
        metavar="NAME|FOLDER",
        help="the solution: a bundled algorithm, or your own folder",
    )
    add("--out", required=True, metavar="FILE.csv", help="a new file")
    add("--blank", nargs="*", default=[], metavar="FUNCTION", help="what was assigned, as for `zoo new`")
    add("--seconds", default=120, metavar="N", help="the time limit of each function (default: 120)")
    add("--megabytes", default=4000, metavar="N", help="the memory limit, on Linux (default: 4000)")
    add("--workers", metavar="N", help="hand-ins at a time (default: one for each core)")
    add("--seed", default=1, metavar="N", help="default: 1")
    add("--quiet", action="store_true", help="no progress bar")


def run(
    folders: list[str],
    like: str,
    out: str,
    blank: list[str],
    seconds: str,
    megabytes: str,
    workers: str | None,
    seed: str,
    quiet: bool,
) -> None:
    from .._check.homework import chosen_functions
    from .._check.parents import named_parent
    from .._check.recorded import SEED
    from .._grade import Assignment, grade

    solution = named_parent(like)
    if convert("seed", Whole, seed) == SEED:
        raise UsageError("The students have the results of this --seed. Choose another.")
    assignment = Assignment(
        like if solution.bundled else str(solution.folder),
        chosen_functions(solution, blank),
        convert("seed", Whole, seed),
        convert("seconds", Positive, seconds),
        convert("megabytes", Count, megabytes),
    )
    count = convert("workers", Count, workers or usable_cores())
    scores = [row.score for row in grade(folders, assignment, Path(out).expanduser(), count, quiet)]
    print(f"{scores.count(100)} of {len(scores)} hand-ins have 100, and {scores.count(0)} have 0.")
    if None in scores:
        print(f"{scores.count(None)} of them have no score. The column `reasons` says why.")
    print(f"Marks: {out}")
