"""Finds the action mask of each state for a planner. An environment shows only its current state's."""

from collections.abc import Callable, Iterable
from contextlib import closing

import numpy as np

from .._seeding import Stream, seeded_globals
from ..errors import UsageError
from ..masks import masked
from ._single import Env

_MOST_STEPS = 200_000
_QUIET_RESETS = 100  # The start states count as known after this many resets without a new one.


def survey_masks(env: Env, successors: Callable[[int, int], Iterable[int]], listed: bool) -> np.ndarray:
    """A row for each state, from playing another environment until it has met all that legal play can reach.

    `successors` gives the non-terminal states that can follow a state and action. `listed` says that the
    model leaves out illegal actions itself. A state that was not met allows every action.
    """
    masks = np.ones((env.observation_space.n, env.action_space.n), bool)
    tries = np.zeros(masks.shape)
    met: set[int] = set()
    expected: set[int] = set()
    quiet_resets = 0
    with closing(env.another()) as scout, seeded_globals(env.run_seed, Stream.CONSTRUCTION):
        tracker = scout.tracker
        tracker.where = " of the search for action masks"
        while tracker.tally.steps < _MOST_STEPS:
            if tracker.over:
                if not expected and quiet_resets >= _QUIET_RESETS:
                    return masks
                state, _ = scout.reset()
                quiet_resets = quiet_resets + 1 if state in met else 0
                terminated = False
            else:  # The legal action that was tried least, which covers the states sooner than a random one.
                action = int(masked(-tries[state], scout.mask).argmax())
                tries[state, action] += 1
                state, _, terminated, _, _ = scout.step(action)
            if not terminated and state not in met:
                met.add(state)
                masks[state] = True if scout.mask is None else scout.mask
                following = {each for a in np.flatnonzero(masks[state]) for each in successors(state, int(a))}
                expected |= following - met
                expected.discard(state)
    if expected and not listed:
        raise UsageError(
            f"{_MOST_STEPS:,} steps of {env.name} did not reach all of its states, so the plan cannot "
            "know their legal actions. Leave illegal actions out of P, or add --no-action-masks."
        )
    return masks
