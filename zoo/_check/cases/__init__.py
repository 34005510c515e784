"""Tests an equation in the cases that its docstring states, which a short training run may never reach."""

import importlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from common.runner import Algorithm, Function, functions_of

from ..differences import ROUNDING
from ..recording import Recording
from ..tracing import Trace, copied, shaped
from ..wording import call_text, error_text, shown, unlike
from . import choices, losses, targets
from .case import Arguments, Case

CASES: dict[str, tuple[Case, ...]] = choices.CASES | losses.CASES | targets.CASES  # By the equation's name.
_DRAWS = 1000
_STANDARD_ERRORS = 5.5  # A right function's mean lies further from the original's once in 26 million times.


def is_tested_by_chances(function: Function) -> bool:
    """Whether it draws random numbers, and its cases compare how often it gives each result."""
    return function.name in CASES and any(each.arg == "rng" for each in function.node.args.args)


def failed_case(names: Sequence[str], version: Algorithm, runs: Sequence[Recording]) -> str | None:
    """The first case in which one of those equations is not like the parent's. The runs are the parent's."""
    for name in names:
        for case, arguments in cases_of(name, runs):
            expected = observations(case, runs[0].algorithm, name, arguments)
            where = f"With {case.situation}, {call_text(name, arguments)}"
            try:
                found = observations(case, version, name, arguments)
            except (Exception, SystemExit) as error:
                return f"{where} stopped. {error_text(error)}"
            if len(found) == 1 and (text := unlike(found[0], expected[0], ROUNDING)):
                told = text.replace("the original gives", "the original's is")
                return f"{where}: {case.observed} is {told}."
            if len(found) > 1 and not _alike(found, expected):
                return f"{where}: {case.observed} is {_told(found)}, and the original's is {_told(expected)}."
    return None


def cases_of(name: str, runs: Sequence[Recording]) -> Iterator[tuple[Case, Arguments]]:
    """Each case, on one recorded call from each run in which all actions are legal."""
    recorded_calls = [run.trace.arguments for run in runs if not run.scenario.masks]
    calls = [each[name] for each in recorded_calls if name in each]
    for case in CASES.get(name, ()):
        for recorded in calls:
            if (arguments := case.applied_to(recorded)) is not None:
                yield case, arguments


def observations(case: Case, algorithm: Algorithm, name: str, arguments: Arguments) -> np.ndarray:
    """A row for each call. An equation that draws random numbers is called many times."""
    equation = equation_of(algorithm, name)
    draws = 1
    if "rng" in arguments:
        draws, arguments = _DRAWS, arguments | {"rng": np.random.default_rng(0)}
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        with Trace().following(algorithm):  # It stops an endless loop.
            first = shaped(case.observe(equation, copied(arguments)))
        return np.array(
            [first, *(shaped(case.observe(equation, copied(arguments))) for _ in range(1, draws))]
        )


def equation_of(algorithm: Algorithm, name: str) -> Callable[..., Any]:
    """The function of that name, in whichever of the folder's files it stands."""
    return _equation(algorithm.package, name, tuple(algorithm.sources.items()))


@lru_cache(maxsize=2)  # The parent's and the student's.
def _equation(package: str, name: str, sources: tuple[tuple[str, bytes], ...]) -> Callable[..., Any]:
    module = functions_of(dict(sources))[name].file.removesuffix(".py").replace("/", ".")
    return getattr(importlib.import_module(f"{package}.{module}"), name)


def _alike(found: np.ndarray, expected: np.ndarray) -> bool:
    if found.shape != expected.shape:
        return False
    if not np.isfinite(found).all():
        return False
    centre = expected.mean(0)
    for own, theirs in ((found, expected), ((found - centre) ** 2, (expected - centre) ** 2)):
        error = np.sqrt((own.var(0) + theirs.var(0)) / len(own))
        if (abs(own.mean(0) - theirs.mean(0)) > _STANDARD_ERRORS * error + ROUNDING).any():
            return False
    return True


def _told(rows: np.ndarray) -> str:
    with np.errstate(all="ignore"):
        mean, deviation = rows.mean(0).squeeze(), rows.std(0).squeeze()
    return f"{shown(mean)} on average (standard deviation {shown(deviation)})"
