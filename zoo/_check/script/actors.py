"""The laws of an actor that follows a critic's gradient: DDPG, TD3 and SAC."""

from collections import defaultdict

import numpy as np

from .findings import Miscalculated, Place, Untested, Wrong
from .fitting import correlation
from .networks import Backward, Networks, Pass
from .tracking import Tracker


def _judgements(networks: Networks) -> dict[Backward, list[Pass]]:
    """The critics' passes through which each backward pass has trained an actor."""
    backwards, found = (
        {each.time: each for each in networks.backwards if networks.was_logged(each.time)},
        defaultdict(list),
    )
    for critic in (each for each in networks.passes if each.actor and each.heads):
        for backward in filter(None, map(backwards.get, critic.heads[-1].gradients)):
            if critic.actor and critic.actor.network in backward.trained:
                found[backward].append(critic)
    return found


def _loss_place(backward: Backward, tracker: Tracker) -> Place | None:
    """Where a batch's numbers become one."""
    values = [
        each
        for each in tracker.log.between(backward.since, backward.time)
        if each.gradients and backward.time in each.gradients
    ]
    means = [each for each in values if len(each.numbers) == 1]
    return means[0].site.place if means else backward.place


def actor_climbs(networks: Networks, tracker: Tracker) -> str:
    if not (judgements := _judgements(networks)):
        if len(networks.backwards) < 20:
            raise Untested("The actor was not seen to learn.")
        critics = [
            each for each in networks.passes if each.action and each.heads and each.heads[-1].gradients
        ]
        idle = [
            each
            for each in critics
            if not any(
                each.network in b.trained for b in networks.backwards if b.time in each.heads[-1].gradients
            )
        ]
        if idle:
            raise Wrong(
                "No gradient flows from the critic into the actor. The critic must get the actor's own "
                "action, not detached, and drawn with rsample.",
                idle[0].place,
                "The critic is called at",
            )
        raise Untested("The actor was not seen to learn.")
    for backward, critics in judgements.items():
        values, moves = (
            np.column_stack(each)
            for each in zip(
                *((each.heads[-1].rows[:, 0], each.heads[-1].move(backward)[:, 0]) for each in critics),
                strict=True,
            )
        )
        loss, actor = _loss_place(backward, tracker), critics[0].actor
        if (moves < 0).any() and not (moves > 0).any():
            raise Miscalculated(
                "The actor's update lowers Q(s, π(s)), where it must raise it: its loss needs −Q.",
                loss,
                "The loss is at",
            )
        if (
            len(critics) == 2
            and (moves != 0).any(0).all()
            and ((moves != 0) == (values > values[:, ::-1])).all()
        ):
            raise Wrong(
                "The actor follows the higher of the two critics, where it needs the lower.",
                _selection(backward, values.max(1), tracker),
            )
        if (
            actor
            and len(actor.visits) > 8
            and np.mean([a is b for a, b in zip(actor.visits, critics[0].visits, strict=False)]) < 0.5
        ):
            raise Wrong(
                "The critic judges the actor's action in another state than the one that it was chosen for.",
                critics[0].place,
                "The critic is called at",
            )
        if (
            actor
            and actor.log_prob
            and backward.time not in actor.log_prob.gradients
            and len(actor.visits) > 8
        ):
            raise Wrong(
                "The actor's loss lacks the entropy bonus: it must be α·log π(a|s) − Q(s, a), with the "
                "actor's own new action.",
                loss,
                "The loss is at",
            )
        if actor and actor.log_prob and backward.time in actor.log_prob.gradients:
            pulls = actor.log_prob.move(backward)
            if (pulls > 0).all():
                raise Miscalculated(
                    "The actor's update lowers the entropy, where it must raise it: its loss is α·log π − Q.",
                    loss,
                    "The loss is at",
                )
        log_probs = actor.log_prob.rows.sum(1) if actor and actor.log_prob else np.zeros(len(moves))
        uneven = (
            np.ptp(moves.sum(1)) > 1e-3 * abs(moves).max() and abs(correlation(moves.sum(1), log_probs)) > 0.7
        )
        if (moves < 0).any() or uneven:
            raise Wrong(
                "The actor's loss does not weigh the critic's value alike in all states: it must be the "
                "mean of −Q, with α·log π added in SAC.",
                loss,
                "The loss is at",
            )
    return "the update raises Q(s, π(s))"


def _selection(backward: Backward, numbers: np.ndarray, tracker: Tracker) -> Place | None:
    values = tracker.log.between(backward.since, backward.time)
    return next((each.site.place for each in values if np.array_equal(each.numbers, numbers)), None)


def temperature(networks: Networks, tracker: Tracker) -> str | None:
    """No target for the entropy is above that of a wide Gaussian, which a new policy is."""
    updates = [each for each in networks.updates if each.scalars and networks.was_logged(each.time - 1)][:5]
    actors = [
        each for each in networks.passes if each.log_prob and each.judged is not None and len(each.states) > 8
    ]
    if not updates or not actors or actors[0].log_prob is None or actors[0].judged is None:
        return None
    entropy = float((np.log(1 - np.tanh(actors[0].judged) ** 2 + 1e-7) - actors[0].log_prob.rows).mean())
    if entropy < 0:
        raise Untested("The policy's entropy was not clearly above its target.")
    if all(each.scalars[0] < 0 for each in updates):
        backward = next(each for each in reversed(networks.backwards) if each.time < updates[0].time)
        raise Miscalculated(
            "The temperature rises while the entropy is high, where it must fall. Its loss is −log α·(log "
            "π + target), and the target is negative.",
            _loss_place(backward, tracker),
            "The loss is at",
        )
    return "it falls while the entropy is high"
