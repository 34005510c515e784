"""What the methods that learn values from fixed data have in common."""

import numpy as np

from ..probe import Step
from ..recording import Call, Recording
from . import Broken, law
from ._critics import arguments
from ._networks import BASE, network, steps_of
from ._off_policy import expect_target_follows
from ._shared import ROUNDING

OFFLINE = BASE | {"updates": 16, "batch_size": 32, "tau": 0.2, "expert_episodes": 8, "random_episodes": 8}


def played(run: Recording, call: Call) -> list[Step] | None:
    """The steps whose states and actions a critic was given, or None if the actions are not the data's."""
    states, actions = arguments(call)
    steps = steps_of(run, call, states)
    return steps if np.allclose(actions, [step.action for step in steps], atol=ROUNDING) else None


def expect_played(run: Recording, call: Call) -> list[Step]:
    if (steps := played(run, call)) is None:
        raise Broken(
            f"{call.network} is given another action than the one that the data hold for that state."
        )
    return steps


@law("target networks")
def target_networks(run: Recording) -> None:
    """The target critics move a share τ of the way towards the critics."""
    expect_target_follows(run, network(run, 1))
