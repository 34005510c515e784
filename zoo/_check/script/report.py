"""The text of a script's report."""

from ..report import CheckReport, Outcome, Page
from .findings import FAMILIES, Verdict


def script_report(name: str, verdict: Verdict, page: Page) -> CheckReport:
    family = FAMILIES.get(verdict.family, "")
    if verdict.watched:
        page.section(
            f"Watched for {verdict.watched}, on random problems with the spaces of "
            f"{verdict.env or 'its task'}"
        )
    for finding in verdict.findings:
        if finding.result == "ok":
            page.result("ok", f"{finding.law}: {finding.text}" if finding.text else finding.law)
            continue
        page.result(finding.result, finding.law, finding.text)
        if finding.place:
            page.add(f"{'':11}{finding.seen} {finding.place}:", f"{'':13}{finding.place.code}")
    outcome: Outcome
    if verdict.fault:
        outcome, text = "wrong", f"{name} is wrong. Mend that, and check it again."
    elif not verdict.is_conclusive:
        outcome, text = (
            "inconclusive",
            f"The check of {name} is inconclusive. That says nothing against the script.",
        )
    elif any(each.result == "differs" for each in verdict.findings):
        outcome, text = (
            "differs",
            f"{name} differs from the textbook's {family or 'formulas'}, and breaks no law that was tested.",
        )
    else:
        outcome, text = "same", f"{name} does what the textbook's {family} does, as far as it was tested."
    page.section(text)
    place = verdict.fault and verdict.fault.place
    return CheckReport(outcome, outcome != "wrong", "\n".join(page.lines), [place] if place else [])
