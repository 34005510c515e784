"""SAVN, with and without its inner steps."""

import numpy as np

from ..recording import Recording, Scenario
from ..tracing import numbers
from . import Broken, law
from ._networks import BASE, learning_rate, learns
from ._recurrent import acts, advantage, critic, critic_weight, entropy_bonus, memory, played, replay, samples
from ._shared import with_masks


@law("inner steps")
def inner_steps(run: Recording) -> None:
    """An episode's own weights change after every `inner_every` steps, `inner_steps` times at most."""
    found, config = played(run), run.config
    for first in [step for step in run.steps if not step.previous]:
        before = np.zeros(0)
        for t, step in enumerate(first.onwards()):
            now = numbers(found[step].params)
            due = t % config.inner_every == 0 and 0 < t <= config.inner_every * config.inner_steps
            if np.array_equal(before, now) == due:
                raise Broken(
                    f"After {t} steps of an episode, its weights {'stay as they are' if due else 'change'}."
                )
            before = now


_BASE = BASE | {
    "steps": 200,
    "n_envs": 8,
    "value_weight": 0.4,
    "entropy_weight": 0.0,
    "inner_every": 2,
    "inner_steps": 0,
}
SCENARIOS = [
    Scenario("no inner steps", _BASE, (memory, replay, advantage, critic, samples, acts, learning_rate)),
    Scenario(
        "two inner steps",
        _BASE | {"inner_steps": 2, "inner_lr": 0.3, "steps": 90},
        (learns, memory, inner_steps, replay),
    ),
    Scenario(
        "one inner step", _BASE | {"inner_steps": 1, "inner_lr": 0.3, "steps": 30}, (inner_steps, replay)
    ),
    Scenario(
        "an entropy bonus", _BASE | {"entropy_weight": 0.1, "steps": 30}, (entropy_bonus, critic_weight)
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[1], replay))
