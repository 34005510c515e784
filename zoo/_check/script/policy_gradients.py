"""The laws of any policy gradient: it learns, and for the actions that were played."""

from typing import Any

import numpy as np

from .findings import Miscalculated, Untested, Wrong
from .fitting import correlation, log_softmax
from .lessons import (
    expect_known_states,
    first_epochs,
)
from .policy import FEWEST_ROWS, Policy


def learns(policy: Policy) -> None:
    """The policy does, and so does a critic whose values are used."""
    networks = policy.networks
    judged = (
        [each for each in networks.passes if each.log_prob and each.heads and each.heads[0].gradients]
        if not policy.lessons
        else []
    )
    if len(judged) >= 3 and networks.stepped[judged[0].heads[0].layer]:
        raise Wrong(
            "No gradient flows through the log-probabilities of the played actions. The policy's loss "
            "must be −A·log π(a|s).",
            networks.backwards[0].place,
            "The backward pass is at",
        )
    signal_of: Any
    for name, signal_of in (
        ("policy", lambda each: policy.logits(each) or (each.sample is not None and each.heads[0])),
        ("critic", policy.value),
    ):
        passes = [each for each in networks.passes if signal_of(each)]
        layers = {signal_of(each).layer for each in passes}
        used = name == "policy" or any(
            value.site.operator
            and any(part.numbers[0] == signal_of(passes[0]).rows[0, 0] for part in value.operands)
            for value in policy.log.values
            if passes
        )
        if (
            len(networks.updates) >= 10
            and networks.has_played_on
            and layers
            and used
            and not any(map(networks.has_learned, layers))
        ):
            raise Wrong(
                f"The {name} never learns: no loss reaches it, or it is in no optimizer.",
                networks.backwards[0].place,
                "The backward pass is at",
            )


def played_actions(policy: Policy) -> str:
    _expect_softmax(policy)
    if not policy.lessons:
        raise Untested("No gradient was seen to reach the log-probability of a played action.")
    lessons = first_epochs(policy.lessons)
    expect_known_states(lessons)
    steps = [step for lesson in lessons for step in lesson.steps]
    judged = np.vstack(
        [each.judged for lesson in lessons for each, _ in lesson.parts if each.judged is not None]
    )[:, 0]

    def likeness(chosen: list) -> float:
        rows = [index for index, step in enumerate(chosen) if step]
        played = np.array([chosen[index].action[0] for index in rows])
        return (
            float(np.mean(played == judged[rows])) * 2 - 1
            if policy.n_actions
            else abs(correlation(played, judged[rows]))
        )

    if likeness(steps) < 0.7:
        shifted = likeness([step and step.previous for step in steps]) > 0.8
        what = (
            "in the next state, and not in the one where it was played"
            if shifted
            else "that was not the one played in that state"
        )
        place = lessons[0].parts[0][0].place, "The policy is called at"
        raise Wrong(f"The update changes the probability of an action {what}.", *place)
    return "it is the played actions that are reinforced"


def _expect_softmax(policy: Policy) -> None:
    for each in policy.networks.passes:
        if len(each.states) >= FEWEST_ROWS and (logits := policy.logits(each)) and logits.gradients:
            across = log_softmax(logits.rows.T).T.ravel()
            for value in policy.log.between(each.time, each.time + 40):
                if len(value.numbers) == len(across) and any(
                    np.allclose(value.numbers, x, 1e-4, 1e-6) for x in (across, np.exp(across))
                ):
                    raise Miscalculated(
                        "The softmax runs over the batch, where it must run over the actions.",
                        value.site.place,
                    )
            return
