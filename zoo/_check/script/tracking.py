"""Follows a number back through a script's calculations, to the line at which something entered it."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from .findings import Place
from .log import Value
from .text import Text
from .world import World

_MOST_VISITED = 60


class Tracker:
    def __init__(self, world: World) -> None:
        self.log, self._steps, self.text = (
            world.log,
            world.steps,
            Text(world.log, world.steps[0].time if world.steps else 0),
        )

    @cached_property
    def _all(self) -> tuple[np.ndarray, np.ndarray]:
        """Every logged number, and where each value's numbers end."""
        parts = [value.numbers for value in self.log.values]
        return np.concatenate([np.zeros(0), *parts], dtype=np.float32), np.cumsum(list(map(len, parts)))

    def origin(self, number: float) -> tuple[Value, int] | None:
        """The first value that holds it, and its place in there."""
        numbers, ends = self._all
        if not len(numbers) or not (found := numbers == np.float32(number))[first := int(found.argmax())]:
            return None
        index = int(ends.searchsorted(first, side="right"))
        return self.log.values[index], first - int(ends[index]) + len(self.log.values[index].numbers)

    def calculations(self, number: float) -> Iterator[tuple[Value, float, list[float]]]:
        """The arithmetic that led to it, the last first, with each result and its operands."""
        waiting, seen = [number], {number}
        while waiting and len(seen) < _MOST_VISITED:
            if (found := self.origin(waiting.pop(0))) is None:
                continue
            value, index = found
            if value.site.operator or isinstance(value.site.node, ast.UnaryOp):
                taken = [
                    float(each.numbers[index if len(each.numbers) == len(value.numbers) else 0])
                    for each in value.operands
                ]
                yield value, float(value.numbers[index]), taken
                waiting += [each for each in taken if each not in seen and abs(each) not in (0, 1)]
                seen.update(taken)

    def birth(self, numbers: Iterable[float], by_arithmetic: bool = False) -> Place | None:
        """Where most of them were computed."""
        sites = (
            found[0].site
            for found in (self.origin(each) for each in numbers if abs(each) not in (0, 1))
            if found
        )
        return _commonest(site.place for site in sites if site.operator or not by_arithmetic)

    def unscaled(self, numbers: np.ndarray) -> np.ndarray:
        """What they were before a mean was subtracted from them, and they were divided by their spread."""
        while len(numbers) > 1 and (found := self.origin(numbers[0])):
            value, operands = found[0], found[0].operands
            sizes = [len(each.numbers) for each in operands]
            if (
                value.site.operator not in (ast.Sub, ast.Div)
                or sizes != [len(value.numbers), 1]
                or sizes[0] == 1
            ):
                break
            before = dict(zip(value.numbers.astype(np.float32).tolist(), operands[0].numbers, strict=True))
            earlier = np.array([before.get(each, np.nan) for each in numbers.astype(np.float32).tolist()])
            if (
                np.isnan(earlier).any()
                or np.array_equal(earlier, numbers)
                or (value.site.operator is ast.Div and operands[1].numbers[0] <= 0)
            ):
                break
            numbers = earlier
        return numbers

    def factor(self, result: float, about: float) -> Place | None:
        """Where a constant in the calculation of the result was itself computed."""
        made = (value for value, number, _ in self.calculations(result) if abs(number - about) < 1e-4)
        return next((value.site.place for value in made), None)

    def entry(self, results: Iterable[float], terms: Iterable[float]) -> Place | None:
        """Where each term went into the calculation of its result."""

        def place(result: float, term: float) -> Place | None:
            steps = self.calculations(result)
            return next((value.site.place for value, _, taken in steps if is_among(term, taken)), None)

        return _commonest(filter(None, map(place, results, terms)))

    def last_result(self, numbers: Iterable[float]) -> Place | None:
        """Where most of them last came out of arithmetic, if only by adding 0."""
        every, ends = self._all

        def place(number: float) -> Place | None:
            indices = ends.searchsorted(np.flatnonzero(every == np.float32(number)), side="right")
            values = (self.log.values[index] for index in indices[::-1])
            return next((each.site.place for each in values if each.site.operator is ast.Add), None)

        return _commonest(filter(None, map(place, numbers)))

    def last_line(self, value: Value) -> Place:
        """The last calculation before it that gave the same numbers."""
        earlier = reversed(self.log.between(value.time - 200, value.time))
        made = (each for each in earlier if each.operands and np.array_equal(each.numbers, value.numbers))
        return next(made, value).site.place

    def division_by_zero(self) -> Place | None:
        quotients = (
            each for each in self.log.values if each.site.operator is ast.Div and len(each.operands) == 2
        )
        return next((each.site.place for each in quotients if not each.operands[1].numbers.all()), None)

    def negation(self, start: int, backward: int) -> Place | None:
        """Where a part of the loss is subtracted from the rest, so that gradient descent raises it."""

        def slope(value: Value) -> float:
            gradient = (value.gradients or {}).get(backward)
            return 0.0 if gradient is None or gradient.size > 1 else gradient.item()

        flips = (
            each
            for each in self.log.between(start, backward)
            if any(slope(part) < 0 < slope(each) for part in each.operands)
        )
        return next((each.site.place for each in flips), None)

    @cached_property
    def computes_with_states(self) -> bool:
        """Whether the script takes single coordinates of its states, as it would for a reward of its own."""
        coordinates = {
            float(np.float32(x))
            for step in self._steps[:50]
            for x in np.ravel(step.next_visit.observation)
            if x % 1
        }
        singles = (part for each in self.log.values for part in each.operands if len(part.numbers) == 1)
        return any(float(np.float32(part.numbers[0])) in coordinates for part in singles)


def is_among(number: float, others: Iterable[float]) -> bool:
    return any(abs(number - each) <= 2e-6 * (abs(number) + 1e-3) for each in others)


def _commonest(places: Iterable[Place]) -> Place | None:
    return next((place for place, _ in Counter(places).most_common(1)), None)
