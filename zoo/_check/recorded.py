"""What a teacher's solution gave on some inputs. Homework holds this in place of the solution."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from common.errors import UsageError
from common.runner import Algorithm, functions_of, importing_from, read_json

from .cases import equation_of
from .differences import difference_from, outcome_of
from .homework import leaves_choices
from .laws import scenarios_of
from .marking import conclude_marks
from .marks import Mark, wrong_call
from .parents import check_of, default_settings
from .recording import Recording
from .report import CheckReport, Page
from .tracing import Result, Trace, copied, shaped
from .wording import call_text, error_text

FILE = "recorded.json"
SEED = 424_242  # `zoo grade` marks with another.
_CALLS = 6  # Of each function, in each run.


def _runs(folder: Algorithm) -> list[Recording]:
    scenarios = [each for each in scenarios_of(folder) if not each.masks]
    check, settings = check_of(folder), default_settings(folder) | {"seed": SEED}
    return [Recording(folder, check, each, settings) for each in scenarios]


def record(solution: Algorithm, assigned: Sequence[str]) -> bytes:
    with importing_from(solution.folder):
        runs = _runs(solution)
        for run in runs:
            if run.error:
                raise UsageError(
                    f"{solution.name} stops on a small problem, so it cannot be a solution. "
                    f"{error_text(run.error)}"
                )
        calls = {name: _calls(solution, name, runs) for name in assigned if not _needs_a_run(solution, name)}
    results = [
        [each for each in run.trace.results if each.function in assigned][: 4 * _CALLS] for run in runs
    ]
    whole = [
        {
            "outcome": {name: each.tolist() for name, each in outcome_of(run).items()},
            "results": [[each.function, each.numbers.tolist()] for each in own],
        }
        for run, own in zip(runs, results, strict=True)
    ]
    return json.dumps({"calls": calls, "runs": whole}).encode()


def _needs_a_run(folder: Algorithm, name: str) -> bool:
    return "." in name or functions_of(folder.sources)[name].file == "main.py"


def _calls(solution: Algorithm, name: str, runs: list[Recording]) -> list[dict[str, Any]]:
    """None for a function that takes what cannot be written down, such as a network."""
    found = []
    for run in runs:
        inputs = run.of(solution, Trace(focus=name)).trace.inputs
        for arguments in inputs[:: max(1, len(inputs) // _CALLS)][:_CALLS]:
            try:
                written = {key: _written(value) for key, value in arguments.items()}
            except TypeError:
                return []
            result = equation_of(solution, name)(*map(_read, written.values()))
            found.append({"inputs": written, "result": shaped(result).tolist()})
    return found


def _written(value: Any) -> Any:
    if hasattr(value, "detach"):
        return {"tensor": _written(value.detach().numpy())}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return {"array": value.tolist(), "type": value.dtype.name}
    if isinstance(value, np.random.Generator):
        return {"generator": SEED}
    if isinstance(value, list | tuple):
        return list(map(_written, value))
    if isinstance(value, int | float | str | None):
        return value
    raise TypeError(type(value))


def _read(value: Any) -> Any:
    match value:
        case {"tensor": array}:
            return sys.modules["torch"].tensor(_read(array))
        case {"array": numbers, "type": kind}:
            return np.array(numbers, kind)[()]
        case {"generator": seed}:
            return np.random.default_rng(seed)
    return list(map(_read, value)) if isinstance(value, list) else value


def report_recorded(folder: Algorithm, assigned: list[str], page: Page) -> CheckReport:
    recorded, functions = read_json(folder.folder / FILE), functions_of(folder.sources)
    if not (isinstance(recorded.get("calls"), dict) and isinstance(recorded.get("runs"), list)):
        raise UsageError(f"{folder.folder / FILE} is damaged. Take it from the handout again.")
    page.section("Each function, against what your teacher's solution gave")
    marks: dict[str, Mark] = {}
    with importing_from(folder.folder):
        for name in assigned:
            if name not in functions:
                marks[name] = Mark(name, "FAILED", ("The folder has no function of this name.",))
            elif functions[name].is_blank:
                marks[name] = Mark(name, "to write", (functions[name].place,))
            elif calls := recorded["calls"].get(name):
                marks[name] = _mark_calls(folder, name, calls)
        rest = [name for name in assigned if name not in marks]
        if all(mark.result == "ok" for mark in marks.values()):
            whole = _mark_runs(folder, recorded["runs"])
            marks |= {name: Mark(name, whole.result, whole.reasons) for name in rest}
            marks |= {whole.name: whole} if not rest and whole.result != "ok" else {}
        else:
            marks |= {
                name: Mark(name, "untested", ("It is tested in a whole run, once the others are ok.",))
                for name in rest
            }
    for mark in marks.values():
        page.result(mark.result, mark.name, *mark.reasons)
    return conclude_marks(folder, "your teacher's solution, on these inputs", list(marks.values()), page)


def _mark_calls(folder: Algorithm, name: str, calls: list[dict[str, Any]]) -> Mark:
    for call in calls:
        inputs: dict[str, Any] = {}
        try:
            equation = equation_of(folder, name)
            inputs = {key: _read(value) for key, value in call["inputs"].items()}
            with Trace().following(folder):  # It stops an endless loop.
                found = shaped(equation(*copied(inputs).values()))
        except (Exception, SystemExit) as error:
            return Mark(name, "FAILED", (f"{call_text(name, inputs)} stopped. {error_text(error)}",))
        if text := wrong_call(name, inputs, found, np.array(call["result"], float)):
            if "rng" in inputs or leaves_choices(functions_of(folder.sources)[name]):
                return Mark(
                    name, "differs", (text, "It draws random numbers, so it may be right in another way.")
                )
            return Mark(name, "FAILED", (text,))
    return Mark(name, "ok")


def _mark_runs(folder: Algorithm, recorded: list[dict[str, Any]]) -> Mark:
    name = "the folder as a whole"
    for run, theirs in zip(_runs(folder), recorded, strict=False):
        if run.error:
            return Mark(name, "FAILED", (f"A short run stopped. {error_text(run.error)}",))
        results = [Result("", function, np.array(numbers, float)) for function, numbers in theirs["results"]]
        outcome = {key: np.array(numbers, float) for key, numbers in theirs["outcome"].items()}
        if difference := difference_from(run, outcome, results):
            text = difference.text.replace("the parent", "the solution")
            return Mark(
                name, "differs", (text, "Another order of the steps or another computer may explain that.")
            )
    return Mark(name, "ok")
