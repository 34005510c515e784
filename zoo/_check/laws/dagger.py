"""DAgger."""

from collections import Counter

import numpy as np

from ..probe import TIME_LIMIT
from ..recording import Recording, Scenario
from . import Broken, law
from ._imitation import (
    expect_fits_labels,
    expect_plays,
    final_outputs,
    ignores_rewards,
    label_of,
    rows_among,
)
from ._networks import BASE, learning_rate, learns, network, updates
from ._shared import ROUNDING, with_masks


@law("labels")
def labels(run: Recording) -> None:
    """The output for a state moves towards the expert's action there, whichever action was played."""
    for call in updates(run, network(run, 0)):
        steps = rows_among(run, call, run.steps[: call.clock])
        expect_fits_labels(run, call, [[label_of(run, step)] for step in steps])


@law("aggregation")
def aggregates(run: Recording) -> None:
    """A round is `round_steps` steps, up to the end of an episode, and `gradient_steps` updates. Those draw
    on all the rounds so far."""
    calls, config = updates(run, network(run, 0)), run.config
    rounds = Counter(call.clock for call in calls)
    lengths = np.diff([0, *rounds])
    if lengths.min() < config.round_steps or lengths.max() >= config.round_steps + TIME_LIMIT:
        raise Broken(f"The rounds have {lengths.tolist()} steps, and round_steps is {config.round_steps}.")
    if set(rounds.values()) != {config.gradient_steps} or not all(run.steps[end - 1].done for end in rounds):
        raise Broken(f"The rounds have {list(rounds.values())} updates, or end within an episode.")
    used = [
        step.index for call in calls[-config.gradient_steps :] for step in rows_among(run, call, run.steps)
    ]
    if (counts := np.histogram(used, [0, *rounds])[0]).min() == 0:
        raise Broken(f"The last updates use {counts.tolist()} samples of the rounds.")


@law("mixture")
def mixes(run: Recording) -> None:
    """In round i the expert's action is played with probability `beta_decay`ⁱ, and else the learner's."""
    ends = sorted({call.clock for call in updates(run, network(run, 0))})
    for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        experts = 0
        for step in run.steps[start:end]:
            if np.allclose(step.action, label_of(run, step), atol=ROUNDING):
                experts += 1
            elif not np.allclose(step.action, run.agent_at(step.moment).act(step.state), atol=ROUNDING):
                raise Broken(f"An action of round {number} is neither the expert's nor the learner's.")
        beta, count = run.config.beta_decay**number, end - start
        if abs(experts - beta * count) > 4 * (count * beta * (1 - beta)) ** 0.5 + (number > 0):
            raise Broken(
                f"In round {number}, β is {beta:.2g}, and {experts} of {count} actions are the expert's."
            )


@law("policy")
def acts(run: Recording) -> None:
    """`act` gives the network's action, for the inputs that it learns from."""
    for step, outputs in zip(run.steps[:20], final_outputs(run, run.steps[:20]), strict=True):
        expect_plays(run, step.state, outputs)


_BASE = BASE | {"steps": 120, "round_steps": 25, "gradient_steps": 4, "batch_size": 32, "beta_decay": 0.0}
SCENARIOS = [
    Scenario(
        "discrete actions",
        _BASE,
        (learns, labels, aggregates, acts, ignores_rewards, learning_rate),
    ),
    Scenario("continuous actions", _BASE, (labels, mixes, acts), continuous=True),
    Scenario("an expert that goes on acting", _BASE | {"beta_decay": 0.7}, (labels, mixes), continuous=True),
]
SCENARIOS.append(with_masks(SCENARIOS[0], labels))
