"""The laws of PPO's ratio and its clip."""

from bisect import bisect_left

import numpy as np

from .findings import Miscalculated, Place, Untested, Wrong
from .fitting import log_softmax
from .lessons import (
    Lesson,
    looked_up,
)
from .policy import Policy, Table


def ratio(policy: Policy) -> str | None:
    if not policy.reuses_rollouts:
        return None
    acted = _log_probs_when_played(policy)
    for lesson in policy.lessons[:60]:
        ratio, expected = (
            policy.ratio(lesson),
            np.exp(lesson.outputs.sum(1) - looked_up(acted, lesson.visits)[:, 0]),
        )
        rows = np.isfinite(expected) & lesson.known
        if ratio and rows.sum() >= 4 and np.median(abs(ratio.numbers / expected - 1)[rows]) > 0.01:
            own, right = ratio.numbers[rows], expected[rows]
            worst = int(abs(own / right - 1).argmax())
            text = (
                "The ratio must be π(a|s) / π_old(a|s), where π_old played the action. It is "
                f"{own[worst]:.3g} where that gives {right[worst]:.3g}."
            )
            if np.allclose(own, 1):
                text += " It is always 1, so the old probabilities are those of the new policy."
            raise Wrong(text, policy.tracker.last_line(ratio))
    return "π(a|s) / π_old(a|s)"


def _log_probs_when_played(policy: Policy) -> Table:
    """From the first pass over each state that came after the update before it."""
    found: Table = {}
    updates = [*(each.time for each in policy.networks.updates), np.inf]
    for each in policy.networks.passes:
        logits = None if each.log_prob else policy.logits(each)
        rows = log_softmax(logits.rows) if logits else each.log_prob.rows if each.log_prob else None
        for visit, row in zip(each.visits, rows, strict=True) if rows is not None else ():
            step = visit and visit.step
            if (
                step
                and visit not in found
                and bisect_left(updates, each.time) == bisect_left(updates, step.time)
            ):
                found[visit] = row[[int(step.action[0])]] if logits else row.sum(keepdims=True)
    return found


def clip(policy: Policy) -> str | None:
    if not policy.reuses_rollouts:
        return None
    low, high = (float(each.numbers[0]) for each in policy.clipping.operands[1:])
    if not 0 < low < 1 < high:
        raise Miscalculated(
            f"The ratio is clipped to the range from {low:.3g} to {high:.3g}, which must be 1 − ε to 1 + ε.",
            policy.clipping.site.place,
        )
    tested = 0
    for lesson in policy.lessons[:80]:
        ratio, weights = policy.ratio(lesson), policy.weights(lesson)
        if ratio is None or not (outside := (ratio.numbers < low) | (ratio.numbers > high)).any():
            continue
        fits = (
            (value, policy.in_line(weights, value, np.full(len(weights), np.nan)))
            for value in lesson.logged(policy.log).values()
            if not value.gradients
        )
        value, fit = next(((value, fit) for value, fit in fits if fit), (None, None))
        if value is None or fit is None:
            continue
        advantages = fit["own"] * value.numbers + fit["constant"]
        gains = np.where(advantages > 0, ratio.numbers > high, ratio.numbers < low)
        rows, tested = outside & (abs(advantages) > 1e-3 * advantages.std()), tested + outside.sum()
        stops = np.isnan(weights)
        if (rows & gains & ~stops).sum() > max(1, gains.sum() / 2) or (rows & ~gains & stops).sum() > max(
            1, (rows & ~gains).sum() / 2
        ):
            text = (
                "The gradient must vanish where the ratio has left its range in the direction that the "
                "advantage favours, and nowhere else. The objective is the lower of ratio·A and "
                "clip(ratio)·A."
            )
            raise Wrong(text, _choice_place(policy, lesson))
    if tested < 5:
        raise Untested("The ratio was not seen to leave its range.")
    return f"no gradient beyond {low:.3g} and {high:.3g}"


def _choice_place(policy: Policy, lesson: Lesson) -> Place:
    later = (
        each
        for each in policy.log.between(lesson.since, lesson.backward.time)
        if each.site.called in ("min", "max", "minimum", "maximum")
    )
    return next(
        (
            each.site.place
            for each in later
            if each.site.place.line >= policy.clipping.site.place.line - 1 and each.gradients
        ),
        policy.clipping.site.place,
    )
