"""Algorithms that compute the optimum from the environment's model."""

import numpy as np

from ..probe import Probe, legal_in
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import GAMMA, ROUNDING, with_masks
from ._tables import acts_greedily, legal_values, tables


@law("Bellman equation")
def bellman(run: Recording) -> None:
    """Q(s, a) is the expectation of r + γ·max Q(s′, ·) over the legal actions, or of r alone where the
    episode terminates."""
    table = tables(run, run.last)[0]
    for state, by_action in Probe(True, False, False, lambda _: None).P.items():
        for action, outcomes in enumerate(by_action):
            if run.scenario.masks and not legal_in(state)[action]:
                continue
            exact = sum(
                p * (r + run.config.gamma * legal_values(run, table, to).max() * (not end))
                for p, to, r, end in outcomes
            )
            if not np.isclose(table[state, action], exact, atol=ROUNDING):
                raise Broken(
                    f"Q({state}, {action}) is {table[state, action]:.3f}, and should be {exact:.3f}."
                )


SCENARIOS = [Scenario("a random model", {"steps": 30, "gamma": GAMMA}, (bellman, acts_greedily))]
SCENARIOS.append(with_masks(SCENARIOS[0], bellman))
