"""The laws of a script's loop: its episodes, the states that it acts on, and its exploration."""

import ast
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .findings import Differs, Miscalculated, Place, Untested, Wrong
from .log import Log
from .text import Text
from .world import Step, World

if TYPE_CHECKING:
    from .networks import Networks, Pass


class Choice(NamedTuple):
    step: Step
    values: np.ndarray  # Of each action, as the script had them.


def episodes(world: World, text: Text) -> None:
    steps = world.steps[:-1]
    ended = [step for step in steps if step.terminated and step.after]
    if len(ended) >= 5 and np.mean([step.following is not None for step in ended]) > 0.5:
        remark = "It goes on stepping an episode that has terminated. The environment must be reset then."
        raise Wrong(remark, *_at(text.wrong_flag(), text))
    late = [step for step in steps if step.truncated and step.after]
    if len(late) >= 5 and all(step.following for step in late) and text.joins_one_flag():
        raise Wrong(
            "It goes on stepping an episode whose time is up, since it tests `terminated` twice and "
            "`truncated` never."
        )
    going = [step for step in steps if not (step.terminated or step.truncated) and step.after]
    if len(going) >= 30 and np.mean([step.following is None for step in going]) > 0.8:
        raise Wrong(
            "It starts a new episode after nearly every step, although the old one has not ended.",
            *_at(None, text),
        )


def _at(flag: Place | None, text: Text) -> tuple[Place | None, str]:
    return (flag, "The end is told at") if flag else (text.step, "The step is taken at")


def acting_passes(networks: "Networks") -> list[tuple[Step, list["Pass"]]]:
    """For each step, the calls of a policy on single states that came just before it."""
    count = max(1, len({id(probe) for probe in networks.world.moved}))
    widths = (networks.sizes[2],) if networks.sizes[2] else (networks.sizes[1], 2 * networks.sizes[1])
    passes = [
        each
        for each in networks.passes
        if len(each.states) <= count
        and not each.action
        and any(head.rows.shape[1] in widths for head in each.heads)
    ]
    times = [each.time for each in passes]
    found = [
        (step, passes[bisect_left(times, step.since) : bisect_left(times, step.time)])
        for step in networks.world.steps
    ]
    return [(step, own) for step, own in found if own]


def current_states(networks: "Networks", text: Text) -> None:
    acted = acting_passes(networks)
    for name, chosen in (
        ("", [each for each in acted if each[0].previous]),
        (" at the start of an episode", [each for each in acted if not each[0].previous][1:]),
    ):
        stale = [
            passes[-1]
            for step, passes in chosen
            if all(all(each.visits) and step.visit not in each.visits for each in passes)
        ]
        if len(stale) >= max(8, 0.6 * len(chosen)):
            advice = (
                "The observation from reset() must become the state."
                if name
                else "After each step, the next state must become the state."
            )
            raise Wrong(
                f"It chooses its action{name} for an earlier state, and not for the present one. {advice}",
                *_at(None, text),
            )


def network_choices(networks: "Networks") -> list[Choice]:
    return [
        Choice(step, each.result.rows[each.visits.index(step.visit)])
        for step, passes in acting_passes(networks)
        for each in passes[-1:]
        if each.result and step.visit in each.visits
    ]


def greedy(choices: Sequence[Choice], steps: Sequence[Step], log: Log) -> str:
    """For action values. A network may be asked only when the action is not random."""
    clear = [each for each in choices if np.isfinite(each.values).all() and np.ptp(each.values) > 0]
    own = [(each.values[int(each.step.action[0])], each.values) for each in clear]
    best, worst = (sum(value == end(values) for value, values in own) for end in (np.max, np.min))
    ties = [
        np.mean([(values == end(values)).mean() for _, values in own]) if own else 0
        for end in (np.max, np.min)
    ]
    lead = best - worst - len(own) * (ties[0] - ties[1])
    if lead < -3 * (best + worst) ** 0.5:
        places = [
            site.place
            for site in log.sites
            if site.runs > 3 and site.called in ("argmin", "min", "amin", "nanargmin")
        ]
        chosen = [each for each in places if "argmin" in each.code] or places
        raise Miscalculated(
            "It prefers the action with the lowest value, where it needs the highest.",
            chosen[-1] if chosen else None,
            "See",
        )
    _expect_falling_chance(log, clear, steps)
    since = sum(step.time >= choices[0].step.time for step in steps) if choices else 0  # After any warm-up.
    if len(own) >= 40 and len(choices) < 0.9 * since and lead < (best + worst) ** 0.5:
        raise Wrong("Where it asks the network, it plays the best action no more often than the worst.")
    if len(own) > 200 and len(choices) > 0.98 * len(steps) and best == len(own):
        raise Differs(
            "It never takes another action than the best. Unless it explores in another way, it may never "
            "find a better one."
        )
    if len(own) < 10:
        raise Untested("Too few actions were chosen by their values.")
    return (
        "ε-greedy, or at least no preference for bad actions"
        if lead < 3 * (best + worst) ** 0.5
        else "it prefers the best action"
    )


def _expect_falling_chance(log: Log, choices: Sequence[Choice], steps: Sequence[Step]) -> None:
    """Finds the comparison of a random number with ε, and which of its outcomes explores."""
    is_best = {each.step: each.values[int(each.step.action[0])] == each.values.max() for each in choices}
    times = [step.time for step in steps]
    for site in log.sites:
        if not isinstance(site.node, ast.Compare) or len(site.operands) != 2 or site.runs < 100:
            continue
        tests = [
            each
            for each in log.values
            if each.site is site
            and len(each.operands) == 2
            and all(len(x.numbers) == 1 for x in each.operands)
        ]
        tests = [each for each in tests if each.time < times[-1]]
        if len(tests) < 100:
            continue
        sides = np.array([[x.numbers[0] for x in each.operands] for each in tests])
        drawn = int(
            len(set(sides[:, 1] % 1)) > len(set(sides[:, 0] % 1)) or abs(np.diff(sides[:, 0])).mean() < 0.1
        )
        if not (
            sides[:, drawn].min() >= 0
            and sides[:, drawn].max() <= 1
            and 0.25 < abs(np.diff(sides[:, drawn])).mean() < 0.42
        ):
            continue
        if (sides[:, 1 - drawn] >= 2).mean() > 0.5 and "random" in ast.unparse(site.node):
            raise Wrong(
                f"A random number from 0 to 1 is compared with numbers up to {sides.max():.4g}, where it "
                "must be ε.",
                site.place,
                "The test is at",
            )
        below = sides[:, drawn] < sides[:, 1 - drawn]
        best = np.array([is_best.get(steps[bisect_left(times, each.time)], False) for each in tests])
        shares = [best[rows].mean() if rows.sum() >= 4 else np.nan for rows in (below, ~below)]
        explores_above = shares[0] > 0.98 and not shares[1] > 0.9
        threshold = sides[:, 1 - drawn]
        if explores_above and (threshold[-1] < threshold[0] or threshold.max() <= 0.3):
            raise Miscalculated(
                "It acts greedily with the chance ε and at random otherwise, where it must be the other "
                f"way round. Here ε goes from {threshold[0]:.3g} to {threshold[-1]:.3g}.",
                site.place,
                "The test is at",
            )


def samples_its_policy(networks: "Networks", text: Text) -> None:
    choices = [
        (step, passes[-1])
        for step, passes in acting_passes(networks)
        if step.visit in passes[-1].visits and passes[-1].result
    ]
    rows = [each.result.rows[each.visits.index(step.visit)] for step, each in choices if each.result]
    played = {tuple(step.action) for step in networks.world.steps}
    if len(networks.world.steps) > 200 and len(played) == 1:
        raise Wrong(
            "It always plays the same action. A policy gradient must draw its actions from the policy.",
            text.step,
            "The step is taken at",
        )
    if len(rows) > 100 and all(
        row.argmax() == step.action[0] for row, (step, _) in zip(rows, choices, strict=True)
    ):
        raise Wrong(
            "It always plays the likeliest action. A policy gradient must draw its actions from the policy.",
            choices[0][1].place,
            "The policy is called at",
        )
