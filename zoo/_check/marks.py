"""Marks each function of a folder by itself: in the parent's code, so that no other mistake is in its way."""

import ast
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from common.runner import (
    Algorithm,
    Function,
    functions_of,
    importing_from,
    load_algorithm,
)

from .cases import failed_case, is_tested_by_chances
from .differences import ROUNDING, first_difference
from .homework import leaves_choices, with_only
from .laws import Broken, scenarios_of
from .parents import check_of, default_settings
from .recording import Recording
from .tracing import Trace
from .wording import call_text, error_text, lacks_memory, shown, unlike

WHOLE, IMPORT = "the folder as a whole", "importing the folder"


@dataclass(frozen=True)
class Mark:
    name: str
    # "differs": it gives other results where it has a choice, and breaks no law. "untested": it never ran.
    # "borrowed": it calls the code of a bundled algorithm.
    result: Literal["ok", "differs", "untested", "borrowed", "to write", "FAILED"]
    reasons: tuple[str, ...] = ()

    @property
    def is_right(self) -> bool:
        return self.result in ("ok", "differs", "untested")


# Carries out a named test, which runs the folder's code and so may never return.
Attempt = Callable[[str, Callable[[], Mark]], Mark]


class Marker:
    def __init__(
        self, folder: Algorithm, parent: Algorithm, settings: dict[str, Any], masks: bool = False
    ) -> None:
        """Homework is marked without `masks`: illegal actions are no part of what it teaches."""
        # An editor removes the imports that a blank leaves unused, and the parent's functions need the files.
        self._not_imported = parent.sources.keys() - folder.sources.keys()
        self._folder, self._parent = load_algorithm(folder.folder, parent.sources | folder.sources), parent
        self._originals = functions_of(parent.sources)
        self._own = functions_of(self._folder.sources) | functions_of(folder.sources)
        scenarios = scenarios_of(parent)
        check, settings = check_of(parent), default_settings(parent) | settings
        self._runs = [
            Recording(parent, check, each, settings) for each in scenarios if masks or not each.masks
        ]

    def marks(self, assigned: Sequence[str], attempt: Attempt = lambda _, test: test()) -> Iterator[Mark]:
        """Those of the assigned functions, then those of any others that were changed and are wrong.

        A folder that cannot be imported gets only the mark `IMPORT`.
        """
        with importing_from(self._folder.folder):
            yield from self._marks(assigned, attempt)

    def _marks(self, assigned: Sequence[str], attempt: Attempt) -> Iterator[Mark]:
        changed = [
            name for name, each in self._originals.items() if _code(each) != _code(self._own.get(name))
        ]
        written = all(name in self._own and not self._own[name].is_blank for name in changed)
        whole = attempt(WHOLE, partial(self._test_whole, changed)) if written else None
        all_right = whole is not None and whole.result == "ok"
        if not all_right and (start := attempt(IMPORT, self._test_import)).result != "ok":
            yield start
            return
        results = []
        for name in [*assigned, *(name for name in changed if name not in assigned)]:
            original = self._originals[name]
            runs = [run for run in self._runs if _ran(original, run)]
            if name not in self._own:
                mark = self._missing(original)
            elif self._own[name].file in self._not_imported:
                mark = Mark(name, "FAILED", (f"The folder does not import {original.file}.",))
            elif self._own[name].is_blank:
                mark = Mark(name, "to write", (self._own[name].place,))
            elif name in changed and not runs:
                mark = Mark(name, "untested", ("No run of the check calls it.",))
            elif name not in changed or all_right:
                mark = Mark(name, "ok")
            else:
                mark = attempt(name, partial(self._test_function, name, runs))
            results.append(mark)
            if name in assigned or mark.result != "ok":
                yield mark
        if not whole or all_right or any(mark.result not in ("ok", "untested") for mark in results):
            return
        if whole.result != "differs" or not any(is_tested_by_chances(self._originals[n]) for n in changed):
            yield whole

    def _missing(self, original: Function) -> Mark:
        owner, _, method = original.name.partition(".")
        if owner == "Agent" and hasattr(self._folder.agent_class, method):
            return Mark(
                original.name, "untested", ("It is inherited or assigned, so it cannot be tried alone.",)
            )
        for node in ast.parse(self._folder.sources[original.file]).body:
            if not (isinstance(node, ast.ImportFrom) and (node.module or "").startswith("algos.")):
                continue
            if any((alias.asname or alias.name) in (original.name, "*") for alias in node.names):
                return Mark(original.name, "borrowed", (f"It is imported from the bundled {node.module}.",))
        return Mark(original.name, "FAILED", (f"{original.file} has no function of this name.",))

    def _test_import(self) -> Mark:
        """With the parent's functions, so that only what stands outside of them can fail."""
        try:
            version = with_only("", self._folder, self._parent)
            version.config_class, version.agent_class, version.loop  # noqa: B018  (imports each file)
        except (Exception, SystemExit) as error:
            return Mark(IMPORT, "FAILED", (error_text(error),))
        return Mark(IMPORT, "ok")

    def _test_whole(self, changed: list[str]) -> Mark:
        return self._test(self._folder, self._runs, changed, WHOLE)

    def _test_function(self, name: str, runs: list[Recording]) -> Mark:
        mark = self._test(with_only(name, self._folder, self._parent), runs, [name], name)
        if mark.result == "differs" and is_tested_by_chances(self._originals[name]):
            return Mark(name, "ok")  # It draws in another way, with the same chances.
        return mark

    def _test(self, version: Algorithm, runs: list[Recording], names: list[str], name: str) -> Mark:
        mark = self._trial(version, runs, names, name)
        if mark.is_right and (failure := failed_case(names, version, runs)):
            return Mark(name, "FAILED", (failure,))
        return mark

    def _trial(self, version: Algorithm, runs: list[Recording], names: list[str], name: str) -> Mark:
        """Runs the version beside the parent, with an eye on the named functions."""
        has_choices = any(leaves_choices(self._originals[each]) for each in names)
        mark = Mark(name, "ok")
        for theirs in runs:
            try:
                run = theirs.of(version, Trace(focus=name))
            except (Exception, SystemExit) as error:
                return Mark(name, "FAILED", (f"It cannot start. {error_text(error)}",))
            borrowed = [each for each, callers in run.trace.borrowed.items() if name in {*callers, WHOLE}]
            if borrowed:
                return Mark(name, "borrowed", (f"It calls the bundled {borrowed[0]}.",))
            if run.error and lacks_memory(run.error):
                return Mark(name, "FAILED", (error_text(run.error),))
            difference = first_difference(run, theirs)
            exact = [each for each in names if difference or "." not in each]  # A method may return any log.
            wrong = next(filter(None, (_wrong_result(each, run, theirs) for each in exact)), None)
            if run.error:
                return Mark(name, "FAILED", (wrong,) if wrong else self._crash(name, version, run))
            if not (wrong or difference):
                continue
            found = wrong or f"With {run.scenario.name}: {difference and difference.text}"
            for law in run.scenario.laws if has_choices or not wrong else ():
                # A teacher's own solution may break a law of the folder that it began from.
                if isinstance(broken := law.apply(run), Broken) and not isinstance(law.apply(theirs), Broken):
                    return Mark(name, "FAILED", (found, f'It breaks the law "{law.name}": {broken}'))
            if not (has_choices and run.scenario.laws):
                return Mark(name, "FAILED", (found,))
            mark = Mark(name, "differs", (found, "It breaks no law, so it may be right in another way."))
        return mark

    def _crash(self, name: str, version: Algorithm, run: Recording) -> tuple[str, ...]:
        assert run.error
        inputs, returned = run.trace.latest
        call = call_text(name, inputs) if inputs is not None else f"The run with {run.scenario.name}"
        frames = [
            frame
            for frame in traceback.extract_tb(run.error.__traceback__)
            if Path(frame.filename).is_relative_to(version.folder) and frame.name == name.rpartition(".")[2]
        ]
        if frames:  # The version's lines are not those of the student's file.
            own, moved = self._own[name], functions_of(version.sources)[name]
            line = (frames[-1].lineno or 0) - moved.node.lineno + own.node.lineno
            return (f"{call} stopped in {own.file}, line {line}. {error_text(run.error)}",)
        gave = ""
        if inputs is not None:
            gave = f" {'returned None' if returned is None else f'gave {shown(returned)}'}, and the run then"
        return (f"{call}{gave} stopped. {error_text(run.error)}",)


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
        [each.array for each in one.trace.results if each.function == name] for one in (run, theirs)
    )
    for number, (found, expected) in enumerate(zip(own, right, strict=False)):
        if found.size != expected.size and "." in name:
            return None
        if text := wrong_call(
            name, run.trace.inputs[number] if run.trace.focus == name else {}, found, expected
        ):
            return text
    return None


def wrong_call(name: str, inputs: dict[str, Any], found: np.ndarray, expected: np.ndarray) -> str:
    """Of a long batch it shows the first wrong row. Empty if the result is right."""
    if not unlike(found, expected, ROUNDING):
        return ""
    batches = [key for key, each in inputs.items() if getattr(each, "shape", ())[:1] == expected.shape[:1]]
    row = ""
    if batches and found.shape == expected.shape and len(found) > 8:
        at = next(index for index in range(len(found)) if unlike(found[index], expected[index], ROUNDING))
        inputs, row = inputs | {key: inputs[key][at] for key in batches}, f", in row {at} of a batch,"
        found, expected = found[at], expected[at]
    return f"{call_text(name, inputs)}{row} gave {unlike(found, expected, ROUNDING)}."
