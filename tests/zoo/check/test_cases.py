"""An equation is marked in each case that its docstring states, whether or not a training run reaches it."""

from pathlib import Path

import numpy as np
import pytest

import zoo
from common.runner.loading.algorithm import find_algorithm, load_algorithm
from common.runner.loading.functions import functions_of
from tests.helpers import ALGOS
from zoo._check.cases import CASES, cases_of, observations
from zoo._check.marks import Marker

from .copies import edited_copy, verified_unless

ONE_SAMPLE = (" if len(advantage) > 1 else advantage", "")
# The algorithm, the equation, the case that it misses, and the edit.
MISSED = [
    (
        "q_learning",
        "epsilon_greedy",
        "a tie",
        "best[rng.integers(len(best))]",
        "best[0]",
    ),
    ("policy_iteration", "evaluate_policy", "too few sweeps", " and sweeps < max_sweeps", ""),
    (
        "policy_iteration",
        "improve_policy",
        "equally good",
        "np.where(better, q.argmax(axis=1), old)",
        "q.argmax(1)",
    ),
    ("policy_iteration", "improve_policy", "less than the tolerance", " + tolerance\n", "\n"),
    (
        "bandit",
        "thompson_scores",
        "every arm tried",
        "std / np.sqrt(counts.clip(1e-12))",
        "std / np.sqrt(counts.clip(1e-12, 9))",
    ),
    ("alphazero", "is_third_repetition", "the other player", "earlier[-2::-2]", "earlier"),
    ("sac", "squashed_gaussian", "beyond its range", "clamp(*LOG_STD_RANGE)", "clamp(max=LOG_STD_RANGE[1])"),
    ("ppo", "standardize", "a single sample", *ONE_SAMPLE),
    ("policy_gradient", "continued_return", "γ = 1", " if gamma < 1 else 0.0", ""),
]


def mark_of(algo, name, old, new):
    parent = find_algorithm(algo)
    text = parent.sources["agent.py"].decode()
    assert old in text
    folder = load_algorithm(
        Path("work").resolve(), parent.sources | {"agent.py": text.replace(old, new).encode()}
    )
    (mark,) = Marker(folder, parent, {"seed": 1}).marks([name])
    return mark


@pytest.mark.parametrize(
    ("algo", "name", "case", "old", "new"),
    [verified_unless(each[2] in ("a tie", "too few sweeps"), *each) for each in MISSED],
)
def test_an_equation_that_misses_a_case_fails(algo, name, case, old, new):
    mark = mark_of(algo, name, old, new)
    assert mark.result == "FAILED" and case in mark.reasons[0], mark


@pytest.mark.verify
def test_other_draws_with_the_same_chances_are_right():
    old = "np.where(counts > 0, rng.normal(q, std / np.sqrt(counts.clip(1e-12))), np.inf)"
    new = "np.where(counts > 0, q - std * rng.standard_normal(q.shape) / np.sqrt(counts.clip(1)), np.inf)"
    assert mark_of("bandit", "thompson_scores", old, new).result == "ok"


@pytest.mark.verify
def test_a_copy_that_misses_a_case_is_not_the_same(tmp_path):
    folder = edited_copy("policy_iteration", tmp_path / "mine", [("agent.py", " + tolerance\n", "\n")])
    report = zoo.check(folder, same=True)
    assert report.outcome == "differs" and "in improve_policy." in report.text


def test_each_case_names_an_equation_and_its_arguments():
    signatures = [
        (name, {argument.arg for argument in each.node.args.args})
        for algo in ALGOS
        for name, each in functions_of(find_algorithm(algo).sources).items()
    ]
    for name, cases in CASES.items():
        for case in cases:
            assert any(name == each and set(case.needs) <= given for each, given in signatures), case


@pytest.mark.verify
@pytest.mark.parametrize("algo", ALGOS)
def test_each_equation_that_has_cases_gives_numbers_in_them(algo):
    parent = find_algorithm(algo)
    runs = Marker(parent, parent, {"seed": 1})._runs
    for name, function in functions_of(parent.sources).items():
        given = {argument.arg for argument in function.node.args.args}
        applied = list(cases_of(name, runs))
        assert {case for case, _ in applied} == {
            each for each in CASES.get(name, ()) if set(each.needs) <= given
        }
        for case, arguments in applied:
            found = observations(case, parent, name, arguments)
            assert found.size and np.isfinite(found).all(), (name, case.situation)
