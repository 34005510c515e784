"""The laws of Q-learning, SARSA and Monte Carlo, from the changes that a script makes to its table."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .acting import Choice
from .findings import Place, Untested, Wrong
from .fitting import exact_fit
from .log import Site, Write, flat
from .returns import Formula, Mistake, Samples, formula_of
from .tracking import Tracker
from .world import Step, World

_FEWEST_WRITES, _MOST_JUDGED = 100, 1200


class Table:
    def __init__(self, world: World, tracker: Tracker) -> None:
        self.world, self.tracker, self.log = world, tracker, tracker.log
        self.times = [step.time for step in world.steps]
        by_site: dict[Site, list[Write]] = defaultdict(list)
        for write in self.log.writes:
            if self.times and write.time > self.times[0]:
                by_site[write.site].append(write)
        # Counts are whole, a list of scores has each entry written once, and a sum comes before its mean.
        sites = [
            writes
            for writes in by_site.values()
            if len(writes[0].keys) > 1
            and len({each.keys for each in writes}) < len(writes) / 3
            and any(each.new % 1 != 0 for each in writes)
        ]
        table = (
            max(sites, key=lambda writes: writes[0].site.place.line if len(writes) > 20 else 0)[0].table
            if sites
            else None
        )
        used = [writes for writes in sites if writes[0].table == table]
        self.writes = sorted((write for writes in used for write in writes), key=lambda write: write.time)
        self.count = int(getattr(world.env.action_space, "n", 0)) if world.probes else 0

    def _last_step(self, time: int) -> Step:
        return self.world.steps[bisect_left(self.times, time) - 1]

    @cached_property
    def is_monte_carlo(self) -> bool:
        return (
            bool(self.writes)
            and bool(np.mean([self._last_step(each.time).following is None for each in self.writes]) > 0.9)
            and len({self._last_step(each.time) for each in self.writes}) < 0.8 * len(self.writes)
        )

    @property
    def place(self) -> Place:
        return Counter(each.site.place for each in self.writes).most_common(1)[0][0]

    @cached_property
    def _keys(self) -> dict[tuple, tuple]:
        """The keys of each state's row, which a script may have made by its own rule."""
        states, rows = [flat(each) for each in self.world.states], {each.keys[:-1] for each in self.writes}
        if rows <= set(states):
            return {state: state for state in states}
        if self.is_monte_carlo:
            raise Untested("The table's rows cannot be matched with the states.")
        options = []
        for visit in ("visit", "next_visit"):
            votes: dict[tuple, Counter] = defaultdict(Counter)
            for write in self.writes:
                votes[flat(getattr(self._last_step(write.time), visit).observation)][write.keys[:-1]] += 1
            options.append({state: each.most_common(1)[0] for state, each in votes.items()})
        best = max(options, key=lambda option: sum(count for _, count in option.values()))
        return {state: keys for state, (keys, _) in best.items()}

    def _row(self, visit: Any) -> tuple:
        return self._keys.get(flat(visit.observation), ())

    def _entry(self, step: Step) -> tuple:
        return (*self._row(step.visit), int(step.action[0]))

    @cached_property
    def _history(self) -> dict[tuple, tuple[list[int], list[float]]]:
        found: dict[tuple, tuple[list[int], list[float]]] = {}
        for write in self.writes:
            times, values = found.setdefault(write.keys, ([0], [write.old]))
            times.append(write.time)
            values.append(write.new)
        return found

    def values(self, visit: Any, time: int) -> np.ndarray:
        """An entry that was never written has the value with which most others began."""
        row = []
        for action in range(self.count):
            times, values = self._history.get((*self._row(visit), action), ([0], [self._initial]))
            row.append(values[bisect_left(times, time) - 1])
        return np.nan_to_num(row, nan=self._initial, posinf=np.inf, neginf=-np.inf)

    @cached_property
    def _initial(self) -> float:
        firsts = np.nan_to_num([values[0] for _, values in self._history.values()])
        return float(firsts[0]) if not np.ptp(firsts) else np.nan

    def entries(self) -> str:
        idle = [
            each
            for each in self.log.writes
            if len(each.keys) > 1 and self.times and each.time > self.times[0] and each.new != each.old + 1
        ]
        if len(idle) > 1000 and all(each.old == each.new for each in idle):
            raise Wrong(
                "Its updates never change the table: no reward reaches them.",
                idle[-1].site.place,
                "The update is at",
            )
        if len(self.writes) < _FEWEST_WRITES or not self.count:
            if (
                self.writes
                and len(self.times) > 10 * len(self.writes) + 1000
                and not self.is_monte_carlo
                and all(self._last_step(each.time).following is None for each in self.writes)
            ):
                raise Wrong(
                    "The table is updated only with an episode's last step.", self.place, "The update is at"
                )
            raise Untested(
                "No table with a row for each state and an entry for each action was seen to change."
            )
        if not {each.keys[-1] for each in self.writes} <= set(range(self.count)):
            raise Untested("The last key of its table is not the action.")
        place = self.place, "The update is at"
        if self.is_monte_carlo:
            return self._episode_entries(place)
        pairs = [(self._last_step(each.time), each.keys) for each in self.writes]
        if len({step for step, _ in pairs}) < 0.6 * len(pairs):
            raise Untested("It changes several entries in each step, as with planning or traces.")
        for later in (True, False):
            chosen = [(step, keys) for step, keys in pairs if bool(step.previous) == later]
            if np.mean([keys == self._entry(step) for step, keys in chosen] or [True]) < 0.8:
                raise self._other_entry(chosen, later, place)
        updated, ended = {step for step, _ in pairs}, [step for step in self.world.steps if step.terminated]
        ended = [step for step in ended if step.previous in updated]
        if len(ended) > 20 and not updated.intersection(ended):
            raise Wrong(
                "The step that ends an episode is never learned from, so its reward never counts.", *place
            )
        return "each step changes the entry of its state and action"

    def _other_entry(self, pairs: list[tuple[Step, tuple]], later: bool, place: tuple) -> Exception:
        def share(test: Any) -> float:
            return float(np.mean([bool(test(step, keys)) for step, keys in pairs]))

        for delay in range(1, 20):
            if (
                share(
                    lambda step, keys, delay=delay: (
                        not (other := _earlier(step, delay)) or keys == self._entry(other)
                    )
                )
                > 0.95
                and share(lambda step, _, delay=delay: _earlier(step, delay)) > 0.5
            ):
                return Untested(
                    "It changes an entry some steps after it was played, as an n-step method does."
                )
        if share(lambda step, keys: keys[:-1] == self._row(step.visit)) > 0.95:
            return Wrong(
                "The update changes the entry of another action than the one that was played.", *place
            )
        if share(lambda step, keys: keys[:-1] == self._row(step.next_visit)) > 0.95:
            return Wrong(
                "The update changes the entry of the next state, where it must change Q(s, a).", *place
            )
        if share(lambda step, keys: keys[-1] == step.action[0]) > 0.95:
            advice = (
                "After each step, the next state must become the state."
                if later
                else "The observation from reset() must become the state."
            )
            return Wrong(
                f"The update changes the entry of an earlier state. {advice}",
                self.tracker.text.step,
                "The step is taken at",
            )
        return Untested("The table's entries cannot be matched with the steps.")

    @cached_property
    def _episodes(self) -> list[tuple[list[Step], list[Write]]]:
        writes = defaultdict(list)
        for write in self.writes:
            writes[self._last_step(write.time)].append(write)
        return [
            ([*filter(None, (_earlier(last, back) for back in range(200, -1, -1)))], own)
            for last, own in writes.items()
        ]

    def _episode_entries(self, place: tuple) -> str:
        single, stray = [], []
        for steps, writes in self._episodes:
            played, written = Counter(map(self._entry, steps)), {each.keys for each in writes}
            single += [entry in written for entry, count in played.items() if count == 1]
            stray += [entry not in played for entry in written]
        if np.mean(stray) > 0.3:
            raise Wrong(
                "After an episode, it changes entries whose state and action were not played together in it.",
                *place,
            )
        if np.mean(single or [True]) < 0.05:
            raise Wrong(
                "A state and action that come once in an episode are never learned from. The test for the "
                "first visit may be the wrong way round.",
                *place,
            )
        return "each episode changes the entries of its states and actions"

    def target(self) -> Formula:
        self.entries()
        if not np.isfinite([each.new for each in self.writes[:100]]).all() and (
            place := self.tracker.division_by_zero()
        ):
            raise Wrong("It divides by zero, and its values are then no numbers.", place)
        if self.is_monte_carlo:
            pairs = []
            for steps, writes in self._episodes:
                played = Counter(map(self._entry, steps))
                once = {self._entry(step): step for step in steps if played[self._entry(step)] == 1}
                pairs += [(once[each.keys], each) for each in writes if each.keys in once]
        else:
            pairs = [(self._last_step(each.time), each) for each in self.writes[:_MOST_JUDGED]]
        pairs = [(step, write) for step, write in pairs if abs(write.new) < 1e12]
        steps, writes = [step for step, _ in pairs], [write for _, write in pairs]
        olds = np.nan_to_num([each.old for each in writes])
        changes, news = (
            np.array([each.new for each in writes]) - olds,
            np.array([each.new for each in writes]),
        )
        mistakes: list[Mistake]
        if self.is_monte_carlo:
            before: dict[Any, float] = dict(zip(steps, olds, strict=True))
            futures, mistakes = (
                {"Q(s′, a′)": np.array([before.get(step.following, np.nan) for step in steps])},
                [],
            )
            rounds = np.array([self._last_step(each.time).time for each in writes])
        else:
            (futures, mistakes), rounds = self._futures(pairs), None
        candidates = [
            Samples(
                "move",
                steps,
                changes / size,
                olds,
                futures,
                mistakes,
                rounds=rounds,
                logged=news,
                place=self.place,
            )
            for size in self._step_sizes(writes)
        ]
        return formula_of(candidates, "the return" if self.is_monte_carlo else "the target", self.tracker)

    def _nearby(self, writes: list[Write]) -> dict[Site, np.ndarray]:
        """The single numbers that the script has had shortly before each write."""
        columns: dict[Site, np.ndarray] = defaultdict(lambda: np.full(len(writes), np.nan))
        for index, write in enumerate(writes):
            for value in self.log.between(max(write.time - 40, self._last_step(write.time).time), write.time):
                if len(value.numbers) == 1:
                    columns[value.site][index] = value.numbers[0]
        return {site: column for site, column in columns.items() if np.isfinite(column).mean() > 0.6}

    def _step_sizes(self, writes: list[Write]) -> Iterator[np.ndarray]:
        yield np.ones(len(writes))
        yield np.array([1 / max(1, bisect_left(self._history[each.keys][0], each.time)) for each in writes])
        for column in self._nearby(writes).values():
            low, high = np.nanmin(column), np.nanmax(column)
            if 0 < low < high and (high <= 1 or low >= 1):
                yield column if high <= 1 else 1 / column

    def _futures(self, pairs: list[tuple[Step, Write]]) -> tuple[dict[str, np.ndarray], list[Mistake]]:
        ahead, here = (
            np.array([self.values(getattr(step, visit), write.time) for step, write in pairs])
            for visit in ("next_visit", "visit")
        )

        def chosen(rows: np.ndarray, link: str) -> np.ndarray:
            steps = [getattr(step, link) if link else step for step, _ in pairs]
            return np.array(
                [row[int(step.action[0])] if step else np.nan for row, step in zip(rows, steps, strict=True)]
            )

        futures = {"max Q(s′, ·)": ahead.max(1), "Q(s′, a′)": chosen(ahead, "following")}
        mistakes = [
            Mistake("takes the next state's lowest value, where it needs the highest.", ahead.min(1)),
            Mistake(
                "takes the next state's value of the action just played, where it needs that of the next "
                "action, or the best.",
                chosen(ahead, ""),
            ),
            Mistake(
                "takes the value of the state itself, where it needs that of the next state.", here.max(1)
            ),
            Mistake(
                "takes the value of the state itself, where it needs that of the next state.",
                chosen(here, "following"),
                self.place,
            ),
        ]
        for column in self._nearby([write for _, write in pairs]).values():
            rows = np.isfinite(column) & np.isfinite(ahead).all(1)
            inside = (ahead.min(1) - 1e-6 <= column) & (column <= ahead.max(1) + 1e-6)
            known = any(
                exact_fit(column, {"other": other})
                for other in (futures["max Q(s′, ·)"], *(each.values for each in mistakes))
            )
            if (
                rows.any()
                and inside[rows & np.array([not step.terminated for step, _ in pairs])].all()
                and not known
            ):
                own = np.isclose(column, futures["Q(s′, a′)"]) | np.isnan(futures["Q(s′, a′)"])
                futures["Q(s′, a′)" if own[rows].all() else "E Q(s′, ·)" + " " * len(futures)] = column
        return futures, mistakes

    def choices(self) -> list[Choice]:
        """SARSA chooses an action one update before it plays it, which seldom changes the best one."""
        self.entries()
        return [Choice(step, self.values(step.visit, step.time)) for step in self.world.steps[:-1]]

    def expect_new_actions(self) -> None:
        pairs = [step.action[0] == step.previous.action[0] for step in self.world.steps if step.previous]
        if len(pairs) > 300 and all(pairs) and len({step.action[0] for step in self.world.steps}) > 1:
            raise Wrong(
                "It plays an episode's first action in all its steps. After each step, the next action "
                "must become the action.",
                self.place,
                "The update is at",
            )


def _earlier(step: Any, steps: int) -> Any:
    for _ in range(steps):
        if not (step := step.previous):
            break
    return step
