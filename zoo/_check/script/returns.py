"""The one law behind every TD target, return and advantage.

Each is  y = a·r + b·V(s′) + c·V(s) + d·y′,  where y′ is the next step's. The weights are read off the
script's own numbers. The law is about their signs and sizes, and about what is left at an episode's end.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from .findings import Differs, Miscalculated, Place, Remark, Untested, Wrong
from .fitting import correlation, exact_fit
from .tracking import Tracker, is_among
from .world import Step

_ZERO, _FEWEST, _TRACKED = 2e-3, 12, 5
_FORWARDS = "sums the earlier rewards. Go through the steps backwards, from the last."
Weights = dict[str, float]


class Mistake(NamedTuple):
    """What may not stand for the next state's value."""

    why: str
    values: np.ndarray
    call: Place | None = None  # Of the network, where that got the wrong states.


@dataclass
class Samples:
    # A "move" is in proportion to a target minus the estimate.
    kind: Literal["target", "advantage", "move"]
    steps: list[Step]
    results: np.ndarray
    estimates: np.ndarray  # V(s) or Q(s, a). Like all that follows, NaN where there is none.
    futures: dict[str, np.ndarray]  # What may stand for the next state's value, by its formula.
    mistakes: list[Mistake] = field(default_factory=list)
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # Further terms, which the caller judges.
    rounds: np.ndarray | None = (
        None  # For returns over many steps: those of one round were computed together.
    )
    beyond: np.ndarray | None = None  # The value of the next episode's first state.
    logged: np.ndarray | None = None  # The script's own numbers, where the results are derived from them.
    place: Place | None = None  # For results that no line was seen to compute.

    @property
    def rewards(self) -> np.ndarray:
        return np.array([step.reward for step in self.steps])

    def neighbours(self, link: str) -> np.ndarray:
        """The result of each step's `following`, `previous` or `after`, if that is of its round."""
        if self.rounds is None:
            return np.full(len(self.steps), np.nan)
        known = dict(zip(zip(self.steps, self.rounds, strict=True), self.results, strict=True))
        pairs = zip(self.steps, self.rounds, strict=True)
        return np.array([known.get((getattr(step, link), number), np.nan) for step, number in pairs])


@dataclass
class Formula:
    samples: Samples
    future: str
    weights: Weights
    gamma: float = 0.0
    remark: Remark | None = None

    @property
    def text(self) -> str:
        trace = self.weights["later"] / self.gamma
        if trace < _ZERO:
            return f"r + γ·{self.future.strip()}, with γ = {self.gamma:.3g}"
        if trace > 1 - _ZERO:
            return f"the discounted return, with γ = {self.gamma:.3g}"
        return f"GAE, with γ = {self.gamma:.3g} and λ = {trace:.3g}"


def formula_of(candidates: list[Samples], name: str, tracker: Tracker) -> Formula:
    """Judges the first reading of the script's numbers that has a formula. `name` is what they are to it."""
    candidates = [each for each in candidates if len(set(each.steps)) >= _FEWEST]
    if not candidates:
        raise Untested(f"Too few values of {name} could be matched with their steps.")
    judges = [_Judge(each, name, tracker) for each in candidates]
    for judge in judges:
        for future, values in judge.samples.futures.items():
            if (weights := judge.fit(values)) is not None:
                return judge.judge(future, weights)
    for judge in judges:
        judge.find_mistake()
    judges[0].expect_reward()
    raise Differs(f"{name.capitalize()} follows no formula that the check knows.", judges[0].birth())


class _Judge:
    def __init__(self, samples: Samples, name: str, tracker: Tracker) -> None:
        self.samples, self.name, self.tracker = samples, name, tracker
        self.terminal = np.array([step.terminated for step in samples.steps])
        self.cut = np.array([step.truncated and not step.following for step in samples.steps])
        self.rows = self.going = ~self.terminal & ~self.cut
        self.later = samples.neighbours("following")
        self.terms = {"reward": samples.rewards, "estimate": samples.estimates}

    def fit(self, future: np.ndarray, **more: np.ndarray) -> Weights | None:
        """On the steps within an episode: with one step, and else with all the later ones."""
        terms = self.terms | self.samples.extras | {"future": future} | more
        inner = self.going & np.isfinite(self.later)
        for rows, later in ((self.going, {}), (inner, {"later": self.later})):
            if (weights := self._fit(rows, terms | later)) is not None:
                self.rows = rows
                return weights
        self.rows = self.going
        return None

    def judge(self, future: str, weights: Weights) -> Formula:
        name, values, kind = self.name.capitalize(), self.samples.futures[future], self.samples.kind
        if kind == "move":
            if weights["estimate"] > -1e-9:
                raise self._wrong(
                    "An update does not take the estimate towards its target: its old value must be "
                    "subtracted.",
                    self.samples.estimates,
                )
            targets = self.samples.estimates - self.samples.results / weights["estimate"]
            judge = _Judge(
                replace(self.samples, kind="target", results=targets, logged=None), self.name, self.tracker
            )
            if (again := judge.fit(values)) is None:
                raise Differs(f"{name} follows no formula that the check knows.", self.birth())
            return judge.judge(future, again)
        a, b, c, d = (weights[key] for key in ("reward", "future", "estimate", "later"))
        size = max(abs(a), abs(b), abs(c), 1e-4 * abs(weights["constant"]), 1e-9)
        a, b, c = (0.0 if abs(each) < 5e-4 * size else each for each in (a, b, c))
        found = f"It is {self._spelled(weights, future)}."
        if a < 0:
            everything = b <= 0 <= c and (b or c)
            raise self._wrong(
                f"{name} falls as the reward rises. {found}", None if everything else self.terms["reward"]
            )
        if not a and np.ptp(self.terms["reward"][self.rows]):
            # A reward of the script's own, such as 0.1 for each step and −1 for the fall, is no fault.
            ending = self._fit(self.terminal, self.terms) or weights
            remark = (
                Differs
                if max(abs(ending["constant"]), abs(weights["constant"])) >= 0.05 * max(b, d, -c, 0.5)
                else Wrong
            )
            raise remark(f"The reward does not enter {self.name}. {found}", self.birth())
        if not b and abs(d) < _ZERO:
            raise self._no_future(found)
        if b < 0 or d < -_ZERO:
            raise self._wrong(
                f"{name} subtracts the future instead of adding it. {found}", values if b < 0 else self.later
            )
        if c < 0 and kind != "advantage":
            raise self._wrong(
                f"{name} has the state's own value subtracted, as only an advantage has. {found}",
                self.samples.estimates,
            )
        if c > 0 and (kind == "advantage" or b + c + d > 1 + _ZERO):
            raise self._wrong(f"{name} has the state's own value added. {found}", self.samples.estimates)
        # Without V(s) there is nothing to tell a factor on the whole from one on V(s′).
        gamma = b / -c if c < 0 else (b + d) / (1 - c)
        if gamma > 1 + _ZERO / 4 or d > gamma + _ZERO:
            term = values if d <= _ZERO or (c < 0 and gamma > 1) else self.later
            error = self._wrong(
                f"{name} weighs later rewards more than earlier ones, or unlike the next value. {found}", term
            )
            error.place = (
                self.tracker.factor(self._own[self._tracked(self.rows)][0], max(gamma, d)) or error.place
            )
            raise error
        if gamma > 1 - _ZERO / 4 and a and 0.8 < weights["constant"] / max(size, 1) < 1:
            raise self._wrong(
                f"The discount is added, where it must be a factor. {found}", values if b else self.later
            )
        if gamma < 0.2:
            raise self._wrong(
                f"{name} all but ignores the future: its discount is {gamma:.2g}. {found}",
                values if b else self.later,
            )
        return Formula(self.samples, future, weights, gamma, self._judge_endings(values, b))

    def _no_future(self, found: str) -> Remark:
        name = self.name.capitalize()
        leaks = [self._leaks(each) for each in self.samples.futures.values()]
        endings = filter(None, (self._fit(self.terminal, self.terms | each) for each in leaks))
        if any(abs(ending[key]) > _ZERO for ending in endings for key in leaks[0]):
            text = (
                f"{name} counts the future only when the episode has ended: the mask is the wrong way round."
            )
            return Wrong(text, self.tracker.text.wrong_flag() or self.birth(self.terminal))
        return Wrong(
            f"{name} leaves the future out: it holds no later reward, and no value of the next state. "
            f"{found}",
            self.tracker.last_result(self._own[self._tracked(self.rows)]) or self.birth(),
        )

    def _judge_endings(self, values: np.ndarray, bootstraps: float) -> Remark | None:
        name, leaks, remark = self.name.capitalize(), self._leaks(values), None
        self._judge_pauses(values)
        for rows, how in ((self.terminal, "terminates"), (self.cut, "is truncated")):
            if len({step for step, row in zip(self.samples.steps, rows, strict=True) if row}) < 8:
                continue
            plain = self._fit(rows, self.terms)
            if (
                plain is None
                and bootstraps
                and not np.isfinite(values[rows]).any()
                and self.samples.rounds is None
            ):
                continue  # SARSA's next action is never played there.
            if plain is not None:
                if how != "terminates" and bootstraps:
                    text = (
                        "A time limit is treated as an ending, as in many tutorials. That lowers the "
                        "values of long episodes: only `terminated` should stop the bootstrapping."
                    )
                    remark = Differs(text, self.tracker.text.join(ast.Or, ast.BitOr))
                continue
            tries = (
                {"future": values} | self.samples.extras,
                {"next": leaks["next"]},
                {"beyond": leaks["beyond"]},
                leaks,
            )
            fitted = next(filter(None, (self._fit(rows, self.terms | each) for each in tries)), None)
            if fitted is None and self.samples.extras:
                continue  # A temperature that changes leaves too few alike.
            if fitted is None:
                remark = Differs(
                    f"Where an episode {how}, {self.name} follows no formula that the check knows.",
                    self.birth(rows),
                )
            elif abs(fitted["next"]) > _ZERO or abs(fitted["beyond"]) > _ZERO:
                term = leaks["beyond"] if abs(fitted["beyond"] - bootstraps) < _ZERO < bootstraps else values
                is_mask_of_value = bootstraps and any(
                    abs(fitted[key] - bootstraps) < _ZERO for key in ("beyond", "future")
                )
                place = self.tracker.text.wrong_flag() or (
                    self._entry(term, rows) if is_mask_of_value else None
                )
                raise Wrong(
                    f"{name} runs on into the next episode when one {how}.",
                    place or self.birth(rows),
                )
            elif fitted["future"] < 0 and how != "terminates":
                raise Wrong(
                    f"Where an episode {how}, {self.name} subtracts the next state's value.",
                    self._entry(values, rows) or self.birth(rows),
                )
            elif how == "terminates":
                text = (
                    f"{name} adds the value of a terminal state, which has no future. Multiply that by 1 − "
                    "terminated."
                )
                place = self.tracker.text.wrong_flag() or self._entry(values, rows) or self.birth(rows)
                raise Wrong(text, place)
        return remark

    def _judge_pauses(self, values: np.ndarray) -> None:
        """The last steps of a rollout, whose episodes go on. In a long rollout they are too few to matter."""
        rows = self.going & ~self.rows
        if self.samples.rounds is None or rows.sum() < max(8, 0.03 * len(rows)):
            return
        fitted = self._fit(rows, self.terms | {"future": values})
        if fitted and fitted["future"] < _ZERO * abs(fitted["reward"]):
            text = (
                f"At the end of a rollout, {self.name} does not add the value of the state in which the "
                "episode goes on."
            )
            raise Wrong(text, self._entry(values, rows) or self.birth(rows))

    def _leaks(self, values: np.ndarray) -> dict[str, np.ndarray]:
        beyond = self.samples.beyond if self.samples.beyond is not None else np.full(len(values), np.nan)
        return {"future": values, "next": self.samples.neighbours("after"), "beyond": beyond}

    def find_mistake(self) -> None:
        """Raises `Wrong` if the numbers follow a formula that is known to be wrong."""
        samples, name = self.samples, self.name.capitalize()
        for why, values, call in samples.mistakes:
            if (weights := self.fit(values)) and abs(weights["future"]) > 1e-4 * abs(weights["reward"]):
                raise Wrong(f"{name} {why}", call or self._selection(values) or self.birth())
        future = next(iter(samples.futures.values()))
        if (weights := self.fit(future, earlier=samples.neighbours("previous"))) and abs(
            weights["earlier"]
        ) > _ZERO:
            raise Miscalculated(
                f"{name} {_FORWARDS}",
                self.birth(),
            )
        episodes = np.array([id(_first(step)) for step in samples.steps])
        for groups in (samples.rounds, episodes) if samples.rounds is not None else ():
            turned = samples.results.copy()
            for group in np.unique(groups):
                turned[groups == group] = turned[groups == group][::-1]
            if (
                weights := _Judge(replace(samples, results=turned), self.name, self.tracker).fit(future)
            ) and weights["later"] > _ZERO:
                raise Miscalculated(
                    f"The values of {self.name} stand in reverse order, so each step gets another's.",
                    self.birth(),
                )
        for values, (_, other, _) in product(list(samples.futures.values())[:2], samples.mistakes):
            if (
                samples.kind == "move"
                and (weights := self.fit(values, other=other))
                and abs(weights["estimate"]) < _ZERO * abs(weights["other"])
            ):
                raise self._wrong(
                    "The error is taken from the value of another state or action than the one that is "
                    "updated.",
                    other,
                )
        ratios = np.round(samples.results / self.terms["reward"], 4)[
            self.going & (abs(np.nan_to_num(future)) > 0.01)
        ]
        if (
            samples.kind == "target"
            and len(set(ratios)) > 50
            and 0.2 < Counter(ratios).most_common(1)[0][1] / len(ratios) < 0.9
        ):
            raise Wrong(
                f"{name} leaves the future out in many steps that end no episode. The mask is not 1 − "
                "terminated.",
                self.birth(),
            )
        for link in ("previous", "following"):
            others = np.array([getattr(getattr(step, link), "reward", np.nan) for step in samples.steps])
            if (weights := self.fit(future, other=others)) and abs(weights["reward"]) < _ZERO * abs(
                weights["other"]
            ):
                if link == "following" and weights["later"] > _ZERO:
                    raise Miscalculated(f"{name} {_FORWARDS}", self.birth())
                raise Wrong(
                    f"{name} has the reward of the {link} step, and not its own.",
                    self.birth(),
                )
        for text, place in self._misuses():
            raise Miscalculated(f"{name} {text}, where it must be a sum of rewards and values.", place)

    def expect_reward(self) -> None:
        """However a reward is changed, a higher one is better, unless the script makes its own."""
        samples = self.samples
        terms = [samples.estimates, *list(samples.futures.values())[:1], np.ones(len(samples.steps))]
        rows = np.zeros(len(samples.steps), bool)
        rows[list(dict(zip(samples.steps, range(len(rows)), strict=True)).values())] = True
        rows &= np.isfinite(samples.results) & ~self.terminal
        if rows.sum() < 150 or self.tracker.computes_with_states or len(set(samples.rewards)) < 50:
            return
        table, results = np.nan_to_num(np.column_stack(terms))[rows], samples.results[rows]
        rests = results, results - table @ np.linalg.lstsq(table, results)[0]
        if max(correlation(each, samples.rewards[rows]) for each in rests) < 0.1:
            raise Wrong(f"{self.name.capitalize()} does not grow with the step's reward.", self.birth())

    def _misuses(self) -> Iterator[tuple[str, Place]]:
        """Products and quotients that no variant has."""
        samples = self.samples
        futures = [
            *samples.futures.values(),
            *(each.values for each in samples.mistakes),
            samples.estimates,
            self.later,
        ]
        if not np.isfinite(samples.results).all() and (place := self.tracker.division_by_zero()):
            yield "divides by zero", place
        own = self._own
        for row in np.flatnonzero(self.going & np.isfinite(own))[:_TRACKED]:
            rewards, values = [self.terms["reward"][row]], [each[row] for each in futures if each[row]]
            for value, result, taken in reversed(list(self.tracker.calculations(own[row]))):
                of_reward, of_value = (
                    [is_among(each, known) for each in taken] for known in (rewards, values)
                )
                if len(taken) == 2 and value.site.operator is ast.Div and of_value[1]:
                    yield "divides by a value", value.site.place
                if (
                    len(taken) == 2
                    and value.site.operator is ast.Mult
                    and sum(np.logical_or(of_reward, of_value)) == 2
                    and any(of_value)
                ):
                    yield "multiplies a value by a reward or another value", value.site.place
                if any(of_value) or any(of_reward):
                    (values if any(of_value) else rewards).append(result)

    def _fit(self, rows: np.ndarray, terms: dict[str, np.ndarray]) -> Weights | None:
        return exact_fit(self.samples.results[rows], {key: term[rows] for key, term in terms.items()})

    def _spelled(self, weights: Weights, future: str) -> str:
        own = "V(s)" if self.samples.rounds is not None else "Q(s, a)"
        names = {"reward": "r", "future": future, "estimate": own, "later": "(the next step's)"}
        size = max(abs(weights[key]) for key in names)
        terms = [
            f"{weights[key]:+.3g}·{name}" for key, name in names.items() if abs(weights[key]) > 1e-4 * size
        ]
        terms += [f"{weights['constant']:+.3g}"] * (abs(weights["constant"]) > _ZERO * size or not terms)
        return " ".join(f"{term[0]} {term[1:]}" for term in terms).removeprefix("+ ").replace("-", "−")

    def _wrong(self, text: str, term: np.ndarray | None) -> Wrong:
        return Miscalculated(text, (None if term is None else self._entry(term, self.rows)) or self.birth())

    def _tracked(self, rows: np.ndarray) -> np.ndarray:
        """Of a long loop only the start is logged, which may be at either end."""
        found = np.flatnonzero(rows)
        return np.unique([*found[:_TRACKED], *found[-_TRACKED:]]).astype(int)

    @property
    def _own(self) -> np.ndarray:
        return self.samples.results if self.samples.logged is None else self.samples.logged

    def birth(self, rows: np.ndarray | None = None) -> Place | None:
        own = self._own[self._tracked(self.rows if rows is None else rows)]
        return (
            self.tracker.birth(own[own != 0], by_arithmetic=True)
            or self.samples.place
            or self.tracker.birth(own[own != 0])
        )

    def _entry(self, term: np.ndarray, rows: np.ndarray) -> Place | None:
        tracked = self._tracked(rows & np.isfinite(term) & (term != 0))
        return self.tracker.entry(self._own[tracked], term[tracked])

    def _selection(self, values: np.ndarray) -> Place | None:
        """The first line that holds these numbers and no others, as after a max or a min."""
        wanted = np.sort(values[np.isfinite(values)].astype(np.float32))
        for value in self.tracker.log.values if len(wanted) else ():
            numbers, code = value.numbers.astype(np.float32), value.site.place.code
            chooses = (value.site.called or isinstance(value.site.node, ast.Subscript)) and (
                "min" in code or "max" in code
            )
            if (
                chooses
                and numbers.all()
                and (wanted[wanted.searchsorted(numbers).clip(max=len(wanted) - 1)] == numbers).all()
            ):
                return value.site.place
        return None


def _first(step: Step) -> Step:
    while step.previous:
        step = step.previous
    return step
