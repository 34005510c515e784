"""The part of `zoo check --same` that shows each function's mark."""

from typing import Any

from common.errors import UsageError
from common.runner import Algorithm, command, functions_of

from .handouts import other_version
from .marks import Mark, Marker
from .report import CheckReport, Outcome, Page


def show_marks(
    folder: Algorithm,
    parent: Algorithm,
    assigned: list[str],
    settings: dict[str, Any],
    page: Page,
    masks: bool = False,
) -> list[Mark]:
    marks, known = [], functions_of(parent.sources)
    try:
        if reason := other_version(folder, parent, assigned):
            if assigned:
                raise UsageError(f"{folder.name} cannot be marked. {reason}")
            return []
        page.section(f"Each function by itself, among the other functions of {parent.name}")
        marker = Marker(folder, parent, settings, masks)
        for mark in marker.marks([name for name in assigned if name in known]):
            page.result(mark.result, mark.name, *mark.reasons)
            marks.append(mark)
    except SyntaxError as error:
        marks.append(Mark(f"{error.filename}, line {error.lineno}", "FAILED"))
        page.result("FAILED", marks[-1].name, f"This is not valid Python: {error.msg}.")
    return marks


def report_marks(
    folder: Algorithm, parent: Algorithm, assigned: list[str], settings: dict[str, Any], page: Page
) -> CheckReport:
    """The whole report on a folder from `zoo new --blank`."""
    return conclude_marks(folder, parent.name, show_marks(folder, parent, assigned, settings, page), page)


def conclude_marks(folder: Algorithm, original: str, marks: list[Mark], page: Page) -> CheckReport:
    right = sum(mark.is_right for mark in marks)
    outcome: Outcome = "differs" if any(mark.result == "differs" for mark in marks) else "same"
    if right < len(marks):
        outcome = "wrong"
        page.section(f"{right} of {len(marks)} are right.")
    elif outcome == "differs":
        page.section("No function breaks a law. With --same, a difference is a failure too.")
    else:
        page.section(f"{folder.name} computes the same as {original}. Now train it, and compare:")
        page.add(
            f"  {command('zoo', 'train', folder.folder, '--out', 'my_run')}",
            "  zoo compare my_run --reference",
        )
    return CheckReport(outcome, outcome == "same", "\n".join(page.lines), [])
