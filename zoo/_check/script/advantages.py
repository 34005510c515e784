"""The laws of what a policy gradient weighs its actions by, and of its critic's target."""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from .findings import Differs, Miscalculated, Place, Remark, Untested, Wrong
from .fitting import exact_fit
from .lessons import (
    Lesson,
    expect_fixed_target,
    expect_known_states,
    find_target,
    first_epochs,
    looked_up,
    loss_place,
    next_visits,
    outputs_and_moves,
    values_by_visit,
)
from .policy import FEWEST_ROWS, Policy, Table
from .returns import Formula, Mistake, Samples, formula_of
from .tracking import Tracker

_WEIGHT = "the advantage or return"


def advantage(policy: Policy) -> Formula:
    if not policy.lessons:
        raise Untested("No gradient was seen to reach the log-probability of a played action.")
    lessons = first_epochs(policy.lessons)
    expect_known_states(lessons)
    weights = [policy.weights(lesson) for lesson in lessons]
    _expect_logarithm(policy)
    _expect_fixed_advantage(policy)
    for value, _ in islice(policy.products(lessons[0]), 1):
        if value.site.operator is ast.Div and _source(
            policy, lessons, [1 / each for each in weights], [{}] * len(lessons)
        ):
            raise Wrong(
                "The policy's loss must be the product of log π(a|s) and the advantage.",
                value.site.place,
                "The loss is at",
            )
    candidates, readings = [], _value_tables(policy, lessons)
    for tables in readings:
        if found := _source(policy, lessons, weights, tables):
            own = _samples("advantage", lessons, found[0], tables)
            if formula := _right_formula(own, policy.tracker):
                return _expect_use(policy, formula, found[1], lessons[0])
            sign = np.sign(found[1]["own"])  # It may be negated here, and again in the loss.
            candidates += [replace(each, results=sign * each.results, logged=each.results) for each in own]
    sizes, place = [len(each) for each in weights], policy.loss_place(lessons[0])
    for tables in readings:
        for results in (weights, [each * size for each, size in zip(weights, sizes, strict=True)]):
            own = _samples("advantage", lessons, results, tables)
            candidates += [replace(each, place=place) for each in own]
    return formula_of([*candidates, *_other_weightings(policy, candidates)], _WEIGHT, policy.tracker)


def _expect_use(policy: Policy, formula: Formula, fit: dict[str, float], lesson: Lesson) -> Formula:
    place = policy.loss_place(lesson)
    if fit["own"] < 0:
        raise Miscalculated(
            "The update makes an action less likely, the better it turned out. The loss needs a minus: "
            "−A·log π(a|s).",
            _sign_place(policy, lesson) or place,
            "The loss is at",
        )
    if fit["value"] / fit["own"] + min(formula.weights["estimate"], 0) > 0.01:
        values = formula.samples.estimates[:3]
        raise Miscalculated(
            "The baseline V(s) is added to the return, where it must be subtracted.",
            _baseline_place(policy, lesson, values) or place,
        )
    return formula


def _sign_place(policy: Policy, lesson: Lesson) -> Place | None:
    """Where the policy's terms become one number."""
    start = policy.loss_place(lesson)
    values = policy.log.between(lesson.since, lesson.backward.time)
    means = (
        each
        for each in values
        if each.gradients and len(each.numbers) == 1 and each.site.called in ("mean", "sum")
    )
    return next(
        (
            each.site.place
            for each in means
            if policy.reuses_rollouts and start and each.site.place.line >= start.line
        ),
        None,
    )


def _baseline_place(policy: Policy, lesson: Lesson, values: np.ndarray) -> Place | None:
    sums = (
        each
        for each in policy.log.between(lesson.since, lesson.backward.time)
        if each.site.operator is ast.Add
    )
    return next(
        (
            each.site.place
            for each in sums
            if any(np.isin(np.float32(values), np.float32(part.numbers)).any() for part in each.operands)
        ),
        None,
    )


def _other_weightings(policy: Policy, candidates: list[Samples]) -> Iterator[Samples]:
    """Sutton and Barto's REINFORCE has a factor γᵗ. The plainest gives each step the whole return."""
    constants = {
        float(each.numbers[0])
        for each in policy.log.values
        if each.shape == ()
        and isinstance(each.site.node, ast.Name | ast.Attribute | ast.Constant)
        and each.site.runs > 20
    }
    for samples in candidates:
        times = np.array([_time_in_episode(step) for step in samples.steps])
        following, rows = samples.neighbours("following"), samples.results
        if (
            np.isfinite(following).sum() > 20
            and np.ptp(rows)
            and np.allclose(*(each[np.isfinite(following)] for each in (following, rows)))
        ):
            raise Differs(
                "All steps of an episode get the same weight. Rewards from before an action only add noise.",
                policy.tracker.birth(rows[:3]),
            )
        for gamma in sorted(each for each in constants if 0.8 <= each < 1 and round(each, 4) == each):
            yield replace(samples, results=rows / gamma**times, logged=rows)


def _expect_logarithm(policy: Policy) -> None:
    """A loss of −A·π has the weights A·π, and no line holds those."""
    lessons = [each for each in policy.lessons if len(each.visits) >= FEWEST_ROWS][:3]
    if not lessons or policy.reuses_rollouts or not policy.n_actions:
        return
    for each in lessons:
        plain, logged = each.moves[:, 0] / np.exp(each.outputs[:, 0]), each.logged(policy.log).values()
        if not any(not value.gradients and exact_fit(plain, {"own": value.numbers}) for value in logged):
            return
        if any(
            not value.gradients and exact_fit(each.moves[:, 0], {"own": value.numbers}) for value in logged
        ):
            return
    raise Miscalculated(
        "The loss weighs π(a|s), where it needs log π(a|s).",
        policy.loss_place(lessons[0]),
        "The loss is at",
    )


def _expect_fixed_advantage(policy: Policy) -> None:
    """Nothing that log π is multiplied by has a gradient, in a backward pass that trains the critic."""
    shared = {each.backward for each in policy.critic}
    for lesson in islice((each for each in policy.lessons if each.backward in shared), 1):
        for value, other in policy.products(lesson):
            gradient = (other.gradients or {}).get(lesson.backward.time)
            of_policy = np.isclose(other.numbers[0], np.exp(lesson.outputs.sum(1))).any()
            weights = policy.weights(lesson)
            is_batch = len(other.numbers) == len(weights) >= FEWEST_ROWS
            is_weight = (
                policy.in_line(weights, other, np.full(len(weights), np.nan))
                if is_batch
                else len(lesson.parts) > 1 or len(weights) < FEWEST_ROWS
            )
            if value.site.operator is ast.Mult and gradient is not None and is_weight and not of_policy:
                text = "The policy's loss moves the critic too, because the advantage in it is not detached."
                raise Miscalculated(text, value.site.place)


def value_target(policy: Policy) -> Formula | None:
    if not policy.critic:
        return None
    lessons = first_epochs(policy.critic)
    expect_fixed_target(lessons, "V(s)")
    expect_known_states(lessons)
    estimates, moves = outputs_and_moves(lessons)
    target = find_target(lessons, estimates, moves, policy.tracker, "V(s)")
    ends = np.cumsum([len(lesson.visits) for lesson in lessons])[:-1]
    candidates = []
    for tables in _value_tables(policy, lessons):
        if target is None:
            for results in (
                [each.moves[:, 0] for each in lessons],
                [each.moves[:, 0] * len(each.visits) for each in lessons],
            ):
                candidates += _samples("move", lessons, results, tables)
        else:
            candidates += _samples("target", lessons, np.split(target, ends), tables)
            if raw := _source(policy, lessons, np.split(target, ends), [{}] * len(lessons)):
                candidates += _samples("target", lessons, raw[0], tables)
    place = loss_place(lessons[-1], estimates, policy.tracker)
    candidates = [replace(each, place=place) for each in candidates]
    return formula_of(candidates, "the critic's target", policy.tracker)


def _source(
    policy: Policy, lessons: list[Lesson], weights: list[np.ndarray], tables: list[Table]
) -> tuple[list[np.ndarray], dict[str, float]] | None:
    """The earliest numbers of the script's from which the weights follow by scaling and a baseline."""
    logged = [lesson.logged(policy.log) for lesson in lessons]
    firsts = [
        index
        for index, lesson in enumerate(lessons)
        if len(lesson.visits) >= FEWEST_ROWS and (not index or lessons[index - 1].round != lesson.round)
    ][:6]
    firsts = firsts or [index for index, lesson in enumerate(lessons) if len(lesson.visits) >= 4][:6]
    for site in logged[firsts[0]] if firsts else ():
        fits = [
            policy.in_line(
                weights[index],
                logged[index].get(site),
                looked_up(tables[index], lessons[index].visits)[:, 0],
            )
            for index in firsts
        ]
        if all(fits) and np.mean([site in each for each in logged]) > 0.8:
            results = [
                policy.tracker.unscaled(each[site].numbers) if site in each else np.full(len(own), np.nan)
                for each, own in zip(logged, weights, strict=True)
            ]
            return results, fits[0] or {}
    return None


def _value_tables(policy: Policy, lessons: Sequence[Lesson]) -> list[list[Table]]:
    """V of each state as each lesson may have had it: the first of its round, or the latest."""
    passes = [each for each in policy.networks.passes if policy.value(each)]
    times, updates = [each.time for each in passes], [0, *(each.time for each in policy.networks.updates)]
    firsts: list[Table] = []
    lasts: list[Table] = []
    first: Table
    last: Table
    for index, lesson in enumerate(lessons):
        if not index or lessons[index - 1].round != lesson.round:
            start, first, last = (
                bisect_left(times, updates[bisect_left(updates, lesson.round) - 1]),
                {},
                {},
            )
        end = bisect_left(times, lesson.backward.time)
        first = values_by_visit(passes[start:end][::-1], policy.value) | first
        last, start = last | values_by_visit(passes[start:end], policy.value), end
        firsts.append(first)
        lasts.append(last)
    return [firsts, lasts] if passes else [firsts]


def _samples(
    kind: Any, lessons: list[Lesson], results: list[np.ndarray], tables: list[Table]
) -> list[Samples]:
    """Of all rounds, and of the largest alone, since each may have its own normalisation."""
    steps = [step for lesson in lessons for step in lesson.steps]
    rounds = np.concatenate([np.full(len(lesson.steps), lesson.round) for lesson in lessons])
    known, numbers = np.concatenate([lesson.known for lesson in lessons]), np.concatenate(results)

    def values(visits_of: Callable[[Lesson], list]) -> np.ndarray:
        return np.concatenate(
            [looked_up(table, visits_of(lesson))[:, 0] for lesson, table in zip(lessons, tables, strict=True)]
        )

    here, ahead = values(lambda lesson: lesson.visits), values(lambda lesson: next_visits(lesson.steps))
    behind = values(lambda lesson: [step and step.previous and step.previous.visit for step in lesson.steps])
    beyond = values(lambda lesson: [step and step.after and step.after.visit for step in lesson.steps])
    largest = max(set(rounds), key=lambda number: (rounds == number).sum())
    return [
        Samples(
            kind,
            [step for step, row in zip(steps, rows, strict=True) if row],
            numbers[rows],
            here[rows],
            {"V(s′)": ahead[rows]},
            [
                Mistake(
                    "takes the value of the previous state, where it needs that of the next.",
                    behind[rows],
                )
            ],
            rounds=rounds[rows],
            beyond=beyond[rows],
        )
        for rows in (known, known & (rounds == largest))
    ]


def _right_formula(candidates: list[Samples], tracker: Tracker) -> Formula | None:
    try:
        return formula_of(candidates, _WEIGHT, tracker)
    except Remark:
        return None


def _time_in_episode(step: Any) -> int:
    count = 0
    while step := step.previous:
        count += 1
    return count
