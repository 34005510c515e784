"""Compares what a folder computes with what its parent does, and finds the edit behind a difference."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from common.errors import UsageError
from common.runner import functions_of

from .edits import Edit, statements_in_functions, without
from .recording import Recording
from .tracing import Result, numbers
from .wording import error_text

_MOST_TRIES = 20  # Each takes one more short run.
# A rewrite may round differently, and Adam can turn that into a small step of a weight that has no effect.
ROUNDING, _WEIGHT_ROUNDING = 5e-4, 3e-3


@dataclass(frozen=True)
class Difference:
    text: str
    function: str = ""
    progress: int = 0  # How many of the parent's results came out the same before it.


def first_difference(run: Recording, parent: Recording) -> Difference | None:
    """None if both play the same actions and end with the same model, whatever their functions return."""
    if run.error:
        return Difference("It stops with an error.")
    if parent.error:
        name = parent.algorithm.name
        raise UsageError(
            f"The parent's code stops in the run with {parent.scenario.name}. {error_text(parent.error)}\n"
            f"If parent.json holds an older {name}, compare with today's: add --like {name}."
        )
    return difference_from(run, outcome_of(parent), parent.trace.results)


def difference_from(
    run: Recording, outcome: dict[str, np.ndarray], results: list[Result]
) -> Difference | None:
    """From a run with that outcome, whose functions gave those results."""
    outcomes = outcome_of(run), outcome
    ends = [
        f"{name.capitalize()} differ: {text}."
        for name, own in outcomes[0].items()
        if name in outcomes[1]
        and (text := _unlike(own, outcomes[1][name], _WEIGHT_ROUNDING if "weights" in name else ROUNDING))
    ]
    if not ends:
        return None
    own_results = defaultdict(list)
    for result in run.trace.results:
        own_results[result.function].append(result.numbers)
    calls: Counter[str] = Counter()
    for progress, (_, function, theirs, _) in enumerate(results):
        calls[function] += 1
        own = own_results[function][calls[function] - 1 : calls[function]]
        # One that returns more or fewer numbers may only log something else.
        if own and len(own[0]) == len(theirs) and (text := _unlike(own[0], theirs, ROUNDING)):
            return Difference(
                f"The first result that differs is from call {calls[function]} of {function}: {text}.",
                function,
                progress,
            )
    return Difference(ends[0], progress=len(results))


def works_alike(function: str, run: Recording, parent: Recording) -> bool:
    """Whether it took the same parameters as the parent's, and gave the same results."""
    parameters = [list(each.trace.arguments.get(function, ())) for each in (run, parent)]
    own, theirs = (
        numbers([result.numbers for result in each.trace.results if result.function == function])
        for each in (run, parent)
    )
    return parameters[0] == parameters[1] and not _unlike(own, theirs, ROUNDING)


def outcome_of(run: Recording) -> dict[str, np.ndarray]:
    return {
        "the played actions": numbers([step.action for step in run.steps]),
        **run.answers,
        "the trained weights": numbers([run.last.get(name) for name in run.agent.MODEL]),
    }


def _unlike(own: np.ndarray, theirs: np.ndarray, rounding: float) -> str:
    if own.shape != theirs.shape:
        return f"yours has {own.size:,} numbers, the parent {theirs.size:,}"
    (places,) = (~np.isclose(own, theirs, rtol=rounding, atol=rounding, equal_nan=True)).nonzero()
    if not len(places):
        return ""
    shown = [", ".join(f"{number:.4g}" for number in each[places[:3]]) for each in (own, theirs)]
    count = f" ({len(places):,} of {own.size:,} numbers differ)" if own.size > 1 else ""
    return f"yours gives {shown[0]}, the parent {shown[1]}{count}"


def blame(run: Recording, edits: list[Edit], first: str, mends: Callable[[Recording], bool]) -> Edit | None:
    """The edit whose removal mends the run."""
    if len(edits) == 1:
        return edits[0]
    likeliest = sorted(edits, key=lambda edit: (edit.function != first, edit.file == "config.py"))
    for edit in likeliest[:_MOST_TRIES]:
        try:
            other = run.of(without(run.algorithm, edit))
        except Exception:  # The other edits depend on this one.
            continue
        if not other.error and mends(other):
            return edit
    return None


def never_ran(edits: list[Edit], runs: list[Recording]) -> list[Edit]:
    """Those with a statement that no run reached."""
    if not runs:
        return []
    ran, sources = set().union(*(run.trace.lines for run in runs)), runs[0].algorithm.sources
    return [
        edit
        for edit in edits
        if any(
            ran.isdisjoint((edit.file, line) for line in lines) and not set(lines).isdisjoint(edit.lines)
            for lines in statements_in_functions(sources[edit.file])
        )
    ]


def held_back(run: Recording) -> bool:
    """Whether a function that ran has left out a call of another of the folder's, or of backward()."""
    functions = functions_of(run.algorithm.sources).values()
    names = {each.node.name for each in functions if "backward(" in ast.unparse(each.node)} | {"backward"}
    for function in functions:
        ran = {line for file, line in run.trace.lines if file == function.file} & set(
            range(function.lines.start, function.lines.stop + 1)
        )
        calls = [node for node in ast.walk(function.node) if isinstance(node, ast.Call)]
        if ran - {function.node.lineno} and any(
            ast.unparse(call.func).rpartition(".")[2] in names and call.lineno not in ran for call in calls
        ):
            return True
    return False
