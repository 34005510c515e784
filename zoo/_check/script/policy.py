"""A stochastic policy and its critic, as the laws of policy gradients see them."""

from collections.abc import Iterator

import numpy as np

from .findings import Place
from .fitting import exact_fit, log_softmax
from .lessons import (
    Lesson,
    lessons_of,
)
from .log import Value
from .networks import Networks, Pass, Signal
from .tracking import Tracker
from .world import Visit

FEWEST_ROWS = 6  # For a lesson to show by itself that two rows of numbers are in line.
Table = dict[Visit | None, np.ndarray]


class Policy:
    def __init__(self, networks: Networks, tracker: Tracker) -> None:
        self.networks, self.tracker, self.log = networks, tracker, tracker.log
        self.n_actions = networks.sizes[2]
        self._ratios: dict[Lesson, Value | None] = {}
        for each, following in zip(networks.passes, [*networks.passes[3:], None, None, None], strict=False):
            if (
                not (each.log_prob and each.log_prob.gradients)
                and (logits := self.logits(each))
                and logits.gradients
            ):
                self._find_log_prob(each, logits, following.time if following else self.log.time)
        self.lessons = next(iter(lessons_of(networks, lambda each: [each.log_prob])), [])
        self.critic = next(iter(lessons_of(networks, lambda each: [self.value(each)])), [])

    def logits(self, each: Pass) -> Signal | None:
        return next((head for head in reversed(each.heads) if head.rows.shape[1] == self.n_actions), None)

    def value(self, each: Pass) -> Signal | None:
        heads = (head for head in each.heads if head.layer not in self.networks.policy_heads)
        return next((head for head in heads if head.rows.shape[1] == 1), None)

    def _find_log_prob(self, each: Pass, logits: Signal, end: int) -> None:
        """For a script that uses no distribution: log π(a|s) or π(a|s) is among its numbers."""
        every, rows = log_softmax(logits.rows), np.arange(len(logits.rows))
        values = [
            value
            for value in self.log.between(each.time, end)
            if value.gradients and len(value.numbers) == len(rows)
        ]
        for form in (np.positive, np.negative, np.exp):
            for value in values:
                actions = abs(form(every) - value.numbers[:, None]).argmin(1)
                chosen = every[rows, actions]
                if np.allclose(value.numbers, form(chosen), atol=1e-5):
                    slope = np.exp(chosen) if form is np.exp else form(1.0)
                    gradients = {
                        time: slope * gradient.ravel() for time, gradient in (value.gradients or {}).items()
                    }
                    each.log_prob, each.judged = Signal(chosen[:, None], gradients), actions[:, None]
                    self.networks.policy_heads.add(logits.layer)
                    return

    @property
    def reuses_rollouts(self) -> bool:
        return any(self.ratio(lesson) for lesson in self.lessons[:2])

    def weights(self, lesson: Lesson) -> np.ndarray:
        """Of each row's log π(a|s), without PPO's ratio. NaN where its clip may have acted."""
        moves = lesson.moves[:, 0].copy()
        if ratio := self.ratio(lesson):
            moves = np.where(moves == 0, np.nan, moves / ratio.numbers)
        return moves

    def in_line(
        self, weights: np.ndarray, value: Value | None, values: np.ndarray
    ) -> dict[str, float] | None:
        if value is None or not np.ptp(value.numbers):
            return None
        spare = 1 if len(weights) <= 12 else 3  # A short batch has few rows, so several batches must agree.
        for terms in ({"own": value.numbers}, {"own": value.numbers, "value": values}):
            fit = exact_fit(weights, terms, spare)
            if fit and abs(fit["own"]) * value.numbers.std() > 1e-3 * np.nanstd(weights):
                return fit
        return None

    def products(self, lesson: Lesson) -> Iterator[tuple[Value, Value]]:
        """Each operation on the log-probabilities, or on PPO's ratio, with its other operand."""
        start, ratio = min(each.time for each, _ in lesson.parts), self.ratio(lesson)
        own = np.abs(ratio.numbers if ratio else lesson.outputs.sum(1))
        for value in self.log.between(ratio.time if ratio else start, lesson.backward.time):
            if value.gradients and value.site.operator and len(value.operands) == 2:
                for one, other in (value.operands, value.operands[::-1]):
                    if (
                        one.gradients
                        and len(one.numbers) in (1, len(own))
                        and np.isclose(abs(one.numbers[0]), own, 1e-5, 0).any()
                    ):
                        yield value, other
                        break

    def loss_place(self, lesson: Lesson) -> Place | None:
        return next((value.site.place for value, _ in self.products(lesson)), lesson.backward.place)

    def ratio(self, lesson: Lesson) -> Value | None:
        """What the script clips to about 1 ± ε."""
        if lesson not in self._ratios:
            self._ratios[lesson] = None
            for value in self.log.between(lesson.since, lesson.backward.time):
                if (
                    value.site.called in ("clamp", "clip")
                    and value.gradients is not None
                    and len(value.operands) == 3
                ):
                    ratio, *bounds = value.operands
                    if (
                        len(ratio.numbers) == len(lesson.visits)
                        and all(each.shape == () and 0.4 < abs(each.numbers[0]) < 1.6 for each in bounds)
                        and (bounds[0].numbers[0] > 0 or (ratio.numbers > 0).all())
                    ):
                        self._ratios[lesson], self.clipping = ratio, value
        return self._ratios[lesson]
