"""Sorts what the networks were told by backward pass, and finds the script's own numbers behind that."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .findings import Miscalculated, Place, Untested, Wrong
from .log import Log, Site, Value
from .networks import Backward, Networks, Pass, Signal
from .tracking import Tracker
from .world import Step, Visit

_MOST_ROWS, _AGREEING = 3000, 0.995


@dataclass(eq=False)
class Lesson:
    """What one backward pass told one output of a network, in all the states that it reached."""

    backward: Backward
    parts: list[tuple[Pass, Signal]]
    since: int  # The time of the last backward pass before the network was called.
    round: int  # The time of the environment's last step before it.

    @cached_property
    def visits(self) -> list[Visit | None]:
        return [visit for each, _ in self.parts for visit in each.visits]

    @cached_property
    def steps(self) -> list[Any]:
        """None for a row whose step is unknown, or was not played yet."""
        steps = (visit and visit.step for visit in self.visits)
        return [step if step and step.time < self.backward.time else None for step in steps]

    @cached_property
    def known(self) -> np.ndarray:
        return np.array([step is not None for step in self.steps])

    @cached_property
    def outputs(self) -> np.ndarray:
        return np.vstack([signal.rows for _, signal in self.parts])

    @cached_property
    def moves(self) -> np.ndarray:
        return np.vstack([signal.move(self.backward) for _, signal in self.parts])

    def logged(self, log: Log) -> dict[Site, Value]:
        """The expressions that gave a number for each row since the last backward pass, in order."""
        values = log.between(self.since, self.backward.time)
        latest = {value.site: value for value in values if len(value.numbers) == len(self.visits)}
        return dict(sorted(latest.items(), key=lambda pair: pair[1].time))


def lessons_of(networks: Networks, signals: Callable[[Pass], Iterable[Signal | None]]) -> list[list[Lesson]]:
    """For each output that an optimizer trains, in the order of time."""
    backwards = {each.time: each for each in networks.backwards}
    parts: dict[Any, dict[int, list]] = defaultdict(lambda: defaultdict(list))
    for each in networks.passes:
        for signal in filter(None, signals(each)):
            layer = signal.layer or each.network
            for time in signal.gradients:
                if time in backwards and layer in backwards[time].trained and networks.was_logged(time):
                    parts[layer][time].append((each, signal))
    ends = np.array([0, *backwards])
    times = np.array([0, *(step.time for step in networks.world.steps)])
    return [
        [
            Lesson(
                backwards[time],
                own,
                int(ends[ends.searchsorted(own[0][0].time) - 1]),
                int(times[times.searchsorted(time) - 1]),
            )
            for time, own in sorted(by_time.items())
        ]
        for by_time in parts.values()
    ]


def spread(lessons: list[Lesson]) -> list[Lesson]:
    """Enough of them, from all over the run."""
    return lessons[:: max(1, len(lessons) * len(lessons[0].visits) // _MOST_ROWS)]


def first_epochs(lessons: list[Lesson]) -> list[Lesson]:
    """Of each round, those before it meets a step again."""
    chosen: list[Lesson] = []
    seen: set[tuple] = set()
    over, rows = None, 0
    for lesson in lessons:
        steps = {(lesson.round, step) for step in lesson.steps if step}
        if len(steps & seen) > len(steps) / 2 or (rows > _MOST_ROWS and lesson.round != chosen[-1].round):
            over = lesson.round
        if lesson.round != over:
            chosen.append(lesson)
            seen, rows = seen | steps, rows + len(steps)
    return chosen


def outputs_and_moves(lessons: Sequence[Lesson], index: Any = np.s_[:, 0]) -> tuple[np.ndarray, np.ndarray]:
    """One number for each row of all the lessons."""
    outputs, moves = [each.outputs for each in lessons], [each.moves for each in lessons]
    return np.vstack(outputs)[index], np.vstack(moves)[index]


def expect_known_states(lessons: Sequence[Lesson]) -> None:
    if np.concatenate([lesson.known for lesson in lessons]).mean() < 0.5:
        raise Untested(
            "The states that it learns from cannot be told apart, or are not those that it was given."
        )


def loss_place(lesson: Lesson, estimates: np.ndarray, tracker: Tracker) -> Place | None:
    """Where the last of the estimates, which are this lesson's, first meet something else."""
    own = estimates[-len(lesson.visits) :]
    for value in tracker.log.between(lesson.since, lesson.backward.time):
        is_error = value.gradients and len(value.operands) == 2 and (value.site.operator or value.shape == ())
        if is_error and any(np.array_equal(part.numbers, own) for part in value.operands):
            return value.site.place
    return lesson.backward.place


def find_target(
    lessons: Sequence[Lesson], estimates: np.ndarray, moves: np.ndarray, tracker: Tracker, name: str
) -> np.ndarray | None:
    """The script's numbers towards which the estimates move, whatever its loss is."""
    best, least, last = None, np.inf, lessons[-1]
    own = estimates[-len(last.visits) :]
    window = [each for each in tracker.log.between(last.since, last.backward.time) if each.gradients]
    if any(np.array_equal(each.numbers, -own) for each in window) and not any(
        each.site.operator is ast.Add for each in window
    ):
        raise Untested("The network's output is changed again before it is used.")
    loss = loss_place(last, estimates, tracker)
    if len(moves) > 100 and not np.ptp(
        np.concatenate([each.moves.sum(1) * len(each.visits) for each in lessons]).round(5)
    ):
        raise Wrong(
            f"The gradient of {name} is the same whatever its target is. The loss must be a squared error, "
            "or the like.",
            loss,
            "The loss is at",
        )
    for values in _common_sites(lessons, tracker.log):
        numbers = np.concatenate([value.numbers for value in values])
        for sign in (1, -1):
            errors = sign * numbers - estimates
            rows = (abs(errors) > 1e-4) & (moves != 0)
            if rows.sum() < 0.5 * (moves != 0).sum() or not np.isfinite(errors).all() or not np.ptp(numbers):
                continue
            slopes = moves[rows] / errors[rows]
            agreeing = (slopes > 0).mean() if len(slopes) >= 20 else 0.5
            if max(agreeing, 1 - agreeing) >= _AGREEING and not np.allclose(sign * numbers, -estimates):
                unevenness = np.median(abs(np.diff(np.log(abs(slopes))))) + 1e-3 * (
                    sign < 0 or agreeing < 0.5
                )
                if unevenness < least - 1e-4:
                    best, least = (numbers, sign, agreeing), unevenness
    if best is None:
        return None
    numbers, sign, agreeing = best
    if sign < 0:
        text = (
            f"The update moves {name} towards minus its target. The error must be a difference, and here it "
            "is a sum."
        )
        raise Wrong(text, loss, "The loss is at")
    if agreeing < 0.5:
        raise Miscalculated(
            f"The update moves {name} away from its target: the loss has the wrong sign.",
            tracker.negation(last.since, last.backward.time) or loss,
            "The loss is at",
        )
    return numbers


def _common_sites(lessons: Sequence[Lesson], log: Log) -> Iterator[list[Value]]:
    logged = [lesson.logged(log) for lesson in lessons]
    for site in max(logged, key=len):
        if all(site in each for each in logged):
            yield [each[site] for each in logged]


def values_by_visit(
    passes: Iterable[Pass], signal_of: Callable[[Pass], Signal | None]
) -> dict[Visit | None, np.ndarray]:
    """The last pass counts."""
    return {
        visit: row
        for each in passes
        if (signal := signal_of(each))
        for visit, row in zip(each.visits, signal.rows, strict=True)
        if visit
    }


def looked_up(table: dict[Any, np.ndarray], visits: Iterable[Visit | None], width: int = 1) -> np.ndarray:
    unknown = np.full(width, np.nan)
    return np.array([table.get(visit, unknown) for visit in visits]).reshape(-1, width)


def next_visits(steps: Iterable[Step | None]) -> list[Visit | None]:
    return [step.next_visit if step else None for step in steps]


def expect_fixed_target(lessons: Sequence[Lesson], name: str) -> None:
    """No gradient flows into the value of a next state."""
    flowing = []
    for lesson in lessons:
        rows = np.cumsum([0, *(len(each.states) for each, _ in lesson.parts)])
        for index, (each, signal) in enumerate(lesson.parts):
            if len(lesson.parts) < 2 or not signal.move(lesson.backward).any():
                continue
            other = lesson.parts[1 - index][0].visits if len(lesson.parts) == 2 else []
            ahead = [visit and visit.step and visit.step.next_visit for visit in other]
            going = all(
                visit and not (visit.arrival and (visit.arrival.terminated or visit.arrival.truncated))
                for visit in each.visits
            )
            unplayed = going and not lesson.known[rows[index] : rows[index + 1]].any()
            if unplayed or (
                len(ahead) == len(each.visits)
                and np.mean([a is b for a, b in zip(ahead, each.visits, strict=True)]) > 0.7
            ):
                flowing.append(each.place)
                break
    if len(flowing) >= max(3, len(lessons) / 3) or len(flowing) == len(lessons):
        raise Wrong(
            "The gradient also flows into the next state's value, so the update pulls the target towards "
            f"{name}. Detach the target, or compute it under torch.no_grad().",
            flowing[0],
            "The next state's value is computed at",
        )
