"""The laws of DQN, and of the critics of DDPG, TD3 and SAC."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from .findings import Differs, Untested, Wrong
from .fitting import correlation
from .lessons import (
    Lesson,
    expect_fixed_target,
    expect_known_states,
    find_target,
    lessons_of,
    looked_up,
    loss_place,
    next_visits,
    outputs_and_moves,
    spread,
    values_by_visit,
)
from .networks import Networks, Pass, Signal
from .returns import Formula, Mistake, Samples, formula_of
from .tracking import Tracker

_OF_THIS_STATE = "takes the value of the state itself, where it needs that of the next state."


def critic_lessons(networks: Networks) -> list[list[Lesson]]:
    return lessons_of(networks, lambda each: each.heads[-1:] if each.action and not each.actor else [])


def dqn_target(networks: Networks, tracker: Tracker) -> Formula:
    lessons = spread(lessons_of(networks, lambda each: [each.result])[0])
    expect_known_states(lessons)
    expect_fixed_target(lessons, "Q(s, a)")
    _expect_played_actions(lessons)
    steps, width = [step for lesson in lessons for step in lesson.steps], networks.sizes[2]
    played = np.arange(len(steps)), [int(step.action[0]) if step else 0 for step in steps]
    ahead, here = (
        _others(networks, lessons, lambda each: each.result, width, later) for later in (True, False)
    )
    _expect_next_states(ahead, here)
    futures = {f"max Q{_mark(key)}(s′, ·)": rows.max(1) for key, (rows, _) in ahead.items()}
    mistakes = [Mistake(_OF_THIS_STATE, rows.max(1), call) for rows, call in here.values()]
    for (one, (choosing, _)), (other, (valuing, _)) in [
        *permutations(ahead.items(), 2),
        *((each, each) for each in ahead.items()),
    ]:
        if one != other:
            futures[f"Q{_mark(other)}(s′, argmax Q{_mark(one)}(s′, ·))"] = valuing[
                played[0], choosing.argmax(1)
            ]
        mistakes.append(
            Mistake(
                "takes the next state's lowest value, where it needs the highest.",
                valuing[played[0], choosing.argmin(1)],
            )
        )
        mistakes.append(
            Mistake(
                "takes the next state's value of the action just played, where it needs the best action's.",
                valuing[played],
            )
        )
    for (choosing, call), (valuing, _) in (
        (each, other) for each in here.values() for other in ahead.values()
    ):
        mistakes.append(
            Mistake(
                "chooses the next action in the state itself, and not in the next state.",
                valuing[played[0], choosing.argmax(1)],
                call,
            )
        )
        mistakes.append(Mistake(_OF_THIS_STATE, choosing[played[0], valuing.argmax(1)], call))
    estimates, moves = outputs_and_moves(lessons, played)
    return _formula(lessons, estimates, moves, futures, mistakes, {}, tracker)


def _expect_next_states(ahead: dict, here: dict) -> None:
    calls = [call for (_, learns), (_, call) in here.items() if not learns]
    if calls and not any(not learns for _, learns in ahead):
        raise Wrong(f"The target {_OF_THIS_STATE}", calls[0], "The target network is called at")


def _mark(key: tuple) -> str:
    return "" if key[1] else "_target"


def _expect_played_actions(lessons: list[Lesson]) -> None:
    pairs = [
        (step, row != 0)
        for lesson in lessons
        for step, row in zip(lesson.steps, lesson.moves, strict=True)
        if step
    ]
    place = lessons[0].parts[0][0].place, "The network is called at"
    learning = [(step, int(row.argmax())) for step, row in pairs if row.sum() == 1]
    if np.mean([row.any() for _, row in pairs]) < 0.3:
        raise Wrong(
            "Most transitions of a batch get no gradient. Is the played action's value gathered along the "
            "wrong axis?",
            *place,
        )
    if len(learning) < len(pairs) / 2:
        raise Untested("An update changes the values of several actions in each state.")
    if np.mean([step.action[0] == column for step, column in learning]) < 0.9:
        if np.mean([step.previous.action[0] == column for step, column in learning if step.previous]) > 0.95:
            raise Wrong("The update changes Q(s′, a), where it must change Q(s, a).", *place)
        raise Wrong("The update changes the value of another action than the one that was played.", *place)


def _others(
    networks: Networks, lessons: Sequence[Lesson], signal_of: Any, width: int, later: bool
) -> dict[tuple, tuple[np.ndarray, Any]]:
    """What each network has said of each lesson's next states, or of its states, and where it was called."""
    rows: dict[tuple, dict[int, np.ndarray]] = defaultdict(dict)
    calls = {}
    for index, lesson in enumerate(lessons):
        own, by_network = [each for each, _ in lesson.parts], defaultdict(list)
        visits = next_visits(lesson.steps) if later else lesson.visits
        for each in _recent(networks, lesson):
            if (
                each not in own
                and signal_of(each)
                and _is_on(each, visits, lesson.visits if later else next_visits(lesson.steps))
            ):
                by_network[each.network, bool(networks.stepped[each.network])].append(each)
        for key, passes in by_network.items():
            rows[key][index], calls[key] = (
                looked_up(values_by_visit(passes, signal_of), visits, width),
                passes[-1].place,
            )
    nothing = [np.full((len(lesson.visits), width), np.nan) for lesson in lessons]
    return {
        key: (np.vstack([found.get(index, none) for index, none in enumerate(nothing)]), calls[key])
        for key, found in sorted(rows.items(), key=lambda pair: pair[0][1])
    }


def _recent(networks: Networks, lesson: Lesson) -> list[Pass]:
    """Since this network last learned."""
    layer, time = lesson.parts[0][1].layer, lesson.backward.time
    earlier = [each.time for each in networks.backwards if each.time < time and layer in each.trained]
    first, last = (
        bisect_left(networks.passes, each, key=lambda each: each.time)
        for each in (max(lesson.round, *earlier[-1:], 0), time)
    )
    return networks.passes[first:last]


def _is_on(each: Pass, visits: list, rather_than: list) -> bool:
    """A small buffer's batch holds most of its own next states too, so the order of the rows decides."""
    if len(each.visits) != len(visits):
        return set(each.visits) - {None} <= set(visits)
    matches = [
        sum(own is other for own, other in zip(each.visits, wanted, strict=True))
        for wanted in (visits, rather_than)
    ]
    return matches[0] > matches[1] and 2 * matches[0] >= len(list(filter(None, visits)))


def _formula(
    lessons: list[Lesson],
    estimates: np.ndarray,
    moves: np.ndarray,
    futures: dict,
    mistakes: list[Mistake],
    extras: dict,
    tracker: Tracker,
) -> Formula:
    target = find_target(lessons, estimates, moves, tracker, "Q(s, a)")
    sizes = np.concatenate([np.full(len(lesson.visits), len(lesson.visits)) for lesson in lessons])
    known = np.concatenate([lesson.known for lesson in lessons])
    steps = [step for lesson in lessons for step in lesson.steps]
    futures = futures or {"Q(s′, a′)": np.full(len(steps), np.nan)}
    candidates, place = [], loss_place(lessons[-1], estimates, tracker)
    for rows in (
        known,
        known & (np.arange(len(known)) < sizes[0]),
    ):  # A temperature may change between updates.
        candidates.append(
            Samples(
                "move" if target is None else "target",
                [step for step, row in zip(steps, rows, strict=True) if row],
                (moves * sizes if target is None else target)[rows],
                estimates[rows],
                {name: values[rows] for name, values in futures.items()},
                [each._replace(values=each.values[rows]) for each in mistakes],
                {name: values[rows] for name, values in extras.items()},
                place=place,
            )
        )
    return formula_of(candidates, "the target", tracker)


def critic_target(networks: Networks, tracker: Tracker) -> Formula:
    """Every critic's."""
    critics = critic_lessons(networks)
    formulas = [_critic_target(networks, spread(lessons), len(critics) > 1, tracker) for lessons in critics]
    if not formulas:
        raise Untested("No critic was seen to learn.")
    return formulas[0]


def _value(each: Pass) -> Signal | None:
    return each.heads[-1] if each.action and each.heads else None


def _critic_target(networks: Networks, lessons: list[Lesson], twins: bool, tracker: Tracker) -> Formula:
    expect_known_states(lessons)
    expect_fixed_target(lessons, "Q(s, a)")
    _expect_replayed_actions(lessons)
    ahead, here = (_others(networks, lessons, _value, 1, later) for later in (True, False))
    _expect_next_states(ahead, here)
    futures, mistakes = {}, []
    for (one, _), (other, _) in combinations(ahead.values(), 2):
        futures["min Qᵢ(s′, a′)"] = np.minimum(one, other)[:, 0]
        futures["mean Qᵢ(s′, a′)"] = (one + other)[:, 0] / 2
        mistakes.append(
            Mistake(
                "takes the higher of the two critics' values, where it needs the lower.",
                np.maximum(one, other)[:, 0],
            )
        )
    futures |= {"Q(s′, a′)" + " " * index: rows[:, 0] for index, (rows, _) in enumerate(ahead.values())}
    for rows, call in here.values():
        alone = [
            rows[:, 0],
            *(np.minimum(rows, other)[:, 0] for other, _ in [*ahead.values(), *here.values()]),
        ]
        mistakes += [Mistake(_OF_THIS_STATE, values, call) for values in alone]
    estimates, moves = outputs_and_moves(lessons)
    extras = _log_probabilities(networks, lessons)
    _expect_next_actions(networks, lessons[len(lessons) // 2])
    formula = _formula(lessons, estimates, moves, futures, mistakes, extras, tracker)
    if twins and not formula.future.startswith("min"):
        place = tracker.entry(formula.samples.results[:5], formula.samples.futures[formula.future][:5])
        formula.remark = Differs(
            "It trains two critics, and its target does not take the lower of their values.", place
        )
    if extras:
        _expect_entropy_bonus(formula, tracker)
    return formula


def _expect_replayed_actions(lessons: list[Lesson]) -> None:
    steps = [step for lesson in lessons for step in lesson.steps]
    given = np.vstack([each.action.rows for lesson in lessons for each, _ in lesson.parts if each.action])[
        :, 0
    ]

    def likeness(chosen: list) -> float:
        rows = [index for index, step in enumerate(chosen) if step]
        return abs(correlation(given[rows], np.array([chosen[index].action[0] for index in rows])))

    place = lessons[0].parts[0][0].place, "The critic is called at"
    if likeness([step and step.previous for step in steps]) > max(0.9, likeness(steps)):
        raise Wrong(
            "The critic learns the value of the next state with the played action, where it needs Q(s, a).",
            *place,
        )
    if likeness(steps) < 0.7 and np.ptp([step.action[0] for step in steps if step]):
        raise Wrong("The critic learns the value of another action than the one that was played.", *place)


def _expect_next_actions(networks: Networks, lesson: Lesson) -> None:
    recent, ahead = _recent(networks, lesson), next_visits(lesson.steps)
    own = lesson.parts[0][0]
    for critic in (each for each in recent if each.action and len(each.states) == len(ahead) >= 16):
        if critic.action is None or own.action is None or not _is_on(critic, ahead, lesson.visits):
            continue
        likeness = {}
        for actor in (
            each for each in recent if not each.action and each.heads and len(each.states) == len(ahead)
        ):
            action = actor.heads[0].rows if actor.sample is None else actor.sample
            likeness[actor] = abs(correlation(critic.action.rows[:, 0], action[:, 0]))
        if np.array_equal(critic.action.rows, own.action.rows):
            raise Wrong(
                "The target judges the next state with the action that was played before it, where it "
                "needs the actor's next action.",
                critic.place,
                "The critic is called at",
            )
        if likeness and not any(_is_on(actor, ahead, lesson.visits) for actor in likeness):
            raise Wrong(
                "The target's next action is chosen for the state itself, and not for the next state.",
                max(likeness, key=likeness.__getitem__).place,
                "The actor is called at",
            )


def _log_probabilities(networks: Networks, lessons: Sequence[Lesson]) -> dict[str, np.ndarray]:
    """The two parts of log π(a′|s′), for a Gaussian that a tanh squashes."""
    parts = []
    for lesson in lessons:
        ahead = next_visits(lesson.steps)
        actors = [
            each
            for each in _recent(networks, lesson)
            if each.log_prob and len(each.states) == len(ahead) and _is_on(each, ahead, lesson.visits)
        ]
        if not actors or actors[-1].log_prob is None or actors[-1].judged is None:
            return {}
        drawn = np.where(
            abs(actors[-1].judged) < 3, actors[-1].judged, np.nan
        )  # Beyond, a script's ε would matter.
        squashing = np.log(1 - np.tanh(drawn) ** 2).sum(1)
        parts.append(np.column_stack([actors[-1].log_prob.rows.sum(1), squashing]))
    return dict(zip(("gaussian", "squashing"), np.vstack(parts).T, strict=True))


def _expect_entropy_bonus(formula: Formula, tracker: Tracker) -> None:
    gaussian, squashing = formula.weights["gaussian"], formula.weights["squashing"]
    samples, least = formula.samples, 1e-3 * abs(formula.weights["future"])
    results, terms = samples.results[:5], samples.extras["gaussian"][:5]
    with_value = tracker.entry(results, samples.futures[formula.future][:5]) or tracker.birth(results)
    if abs(gaussian) < least and abs(squashing) < least:
        raise Wrong(
            "The target has no entropy bonus. SAC's is r + γ·(min Qᵢ(s′, a′) − α·log π(a′|s′)).", with_value
        )
    if gaussian > 0 > squashing:
        raise Wrong("The target adds α·log π(a′|s′), where it must subtract it.", with_value)
    if abs(squashing + gaussian) > 0.05 * abs(gaussian):
        how = (
            "lacks the correction for the tanh"
            if abs(squashing) < least
            else "has a wrong correction for the tanh"
        )
        raise Wrong(
            f"log π {how}. It is log N(u) − log(1 − tanh²(u)).",
            (tracker.entry(results, terms) if abs(squashing) > least else None)
            or next((site.place for site in tracker.log.sites if site.called == "log_prob"), None),
        )
    formula.future = f"({formula.future} − α·log π(a′|s′))"
