"""Marks each function of a folder by itself: in the parent's code, so that no other mistake is in its way."""

import ast
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from common._loading.algorithm import BUNDLED, Algorithm, find_algorithm
from common._loading.functions import Function, functions_of
from common.errors import RunError, UsageError

from .differences import ROUNDING, first_difference
from .homework import leaves_choices, with_only
from .laws import Broken, scenarios_of
from .parents import default_settings
from .recording import Recording
from .tracing import Trace, numbers

WHOLE = "the folder as a whole"
CREDIT = {"ok": 1.0, "untested": 1.0, "differs": 0.5}  # Towards a grade. All else earns nothing.
_MOST_SHOWN = 24  # Numbers of one array.


@dataclass(frozen=True)
class Mark:
    name: str
    # "differs": it gives other results where it has a choice, and breaks no law. "untested": it never ran.
    result: Literal["ok", "differs", "untested", "to write", "FAILED"]
    reasons: tuple[str, ...] = ()

    @property
    def is_right(self) -> bool:
        return self.result in CREDIT


class Marker:
    def __init__(self, folder: Algorithm, parent: Algorithm, settings: dict[str, Any]) -> None:
        self._folder, self._parent = folder, parent
        self._own, self._originals = functions_of(folder.sources), functions_of(parent.sources)
        scenarios = scenarios_of(find_algorithm(BUNDLED / parent.name))
        self._runs = [Recording(parent, each, default_settings(parent) | settings) for each in scenarios]

    def marks(self, assigned: Sequence[str]) -> Iterator[Mark]:
        """Those of the assigned functions, then those of any others that were changed and are wrong."""
        changed = [
            name for name, each in self._originals.items() if _code(each) != _code(self._own.get(name))
        ]
        written = all(name in self._own and not self._own[name].is_blank for name in changed)
        whole = self._trial(self._folder, self._runs, changed) if written else None
        results = []
        for name in [*assigned, *(name for name in changed if name not in assigned)]:
            runs = [run for run in self._runs if _ran(self._originals[name], run)]
            if name not in self._own:
                mark = Mark(name, "FAILED", (f"{self._originals[name].file} has no function of this name.",))
            elif self._own[name].is_blank:
                mark = Mark(name, "to write", (self._own[name].place,))
            elif name in changed and not runs:
                mark = Mark(name, "untested", ("No run of the check calls it.",))
            elif name not in changed or (whole and whole.result == "ok"):
                mark = Mark(name, "ok")
            else:
                mark = self._trial(with_only(name, self._folder, self._parent), runs, [name], name)
            results.append(mark)
            if name in assigned or mark.result != "ok":
                yield mark
        if whole and whole.result != "ok" and all(mark.result in ("ok", "untested") for mark in results):
            yield whole

    def _trial(self, version: Algorithm, runs: list[Recording], names: list[str], name: str = WHOLE) -> Mark:
        """Runs the version beside the parent, with an eye on the named functions."""
        has_choices = any(leaves_choices(self._originals[each]) for each in names)
        mark = Mark(name, "ok")
        for theirs in runs:
            try:
                run = theirs.of(version, Trace(focus=name))
            except (Exception, SystemExit) as error:
                return Mark(name, "FAILED", (f"It cannot start. {_error_text(error)}",))
            difference = first_difference(run, theirs)
            exact = [each for each in names if difference or "." not in each]  # A method may return any log.
            wrong = next(filter(None, (_wrong_result(each, run, theirs) for each in exact)), None)
            if run.error:
                return Mark(name, "FAILED", (wrong,) if wrong else self._crash(name, version, run))
            if not (wrong or difference):
                continue
            found = wrong or f"With {run.scenario.name}: {difference and difference.text}"
            for law in run.scenario.laws if has_choices or not wrong else ():
                if isinstance(broken := law.apply(run), Broken):
                    return Mark(name, "FAILED", (found, f'It breaks the law "{law.name}": {broken}'))
            if not (has_choices and run.scenario.laws):
                return Mark(name, "FAILED", (found,))
            mark = Mark(name, "differs", (found, "It breaks no law, so it may be right in another way."))
        return mark

    def _crash(self, name: str, version: Algorithm, run: Recording) -> tuple[str, ...]:
        assert run.error
        inputs, returned = run.trace.latest
        call = _call(name, inputs) if inputs is not None else f"The run with {run.scenario.name}"
        frames = [
            frame
            for frame in traceback.extract_tb(run.error.__traceback__)
            if Path(frame.filename).is_relative_to(version.folder) and frame.name == name.rpartition(".")[2]
        ]
        if frames:  # The version's lines are not those of the student's file.
            own, moved = self._own[name], functions_of(version.sources)[name]
            line = (frames[-1].lineno or 0) - moved.node.lineno + own.node.lineno
            return (f"{call} stopped in {own.file}, line {line}. {_error_text(run.error)}",)
        gave = " returned None, and the run then" if inputs is not None and returned is None else ""
        gave = gave or f" gave {_shown(returned)}, and the run then" * (inputs is not None)
        return (f"{call}{gave} stopped. {_error_text(run.error)}",)


def _code(function: Function | None) -> str:
    if function is None:
        return ""
    return "\n".join(map(ast.dump, [*function.node.decorator_list, function.node.args, *function.body]))


def _ran(function: Function, run: Recording) -> bool:
    lines = range(function.body[0].lineno, (function.node.end_lineno or 0) + 1)
    return any((function.file, line) in run.trace.lines for line in lines)


def _wrong_result(name: str, run: Recording, theirs: Recording) -> str | None:
    """The first call whose result is not the parent's. Up to there, both had the same inputs."""
    own, right = (
        [each.numbers for each in one.trace.results if each.function == name] for one in (run, theirs)
    )
    for number, (found, expected) in enumerate(zip(own, right, strict=False)):
        if found.shape != expected.shape:
            if "." in name:
                return None
            wrong = np.zeros(0, int)
        elif not len(wrong := np.flatnonzero(~np.isclose(found, expected, ROUNDING, ROUNDING, True))):
            continue
        inputs, row = run.trace.inputs[number] if run.trace.focus == name else {}, ""
        batches = [key for key, each in inputs.items() if getattr(each, "shape", ())[:1] == found.shape]
        if len(wrong) and batches and len(found) > 8:
            at, row = wrong[0], f", in row {wrong[0]} of a batch,"
            inputs = inputs | {key: inputs[key][at] for key in batches}
            found, expected = found[at], expected[at]
        gave = f"gave {_shown(found.squeeze())}, and the original gives {_shown(expected.squeeze())}"
        return f"{_call(name, inputs)}{row} {gave}."
    return None


def _call(name: str, inputs: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={_shown(value)}' for key, value in inputs.items() if key != 'self')})"


def _shown(value: Any) -> str:
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        if value.size > _MOST_SHOWN:
            return f"{_shown(value.ravel()[:6])[:-1]}, …] of shape {value.shape}"
        value = value.tolist()
    if isinstance(value, list | tuple) and len(numbers(value)) <= _MOST_SHOWN:
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"{value!r:.60}" if isinstance(value, int | str | None) else "…"


def _error_text(error: BaseException) -> str:
    own = isinstance(error, RunError | UsageError)
    return f"{str(error) if own else f'{type(error).__name__}: {error}':.300}".removesuffix(
        " Try a lower --lr."
    )
