"""Off-policy Monte Carlo control."""

import numpy as np

from common.masks import masked

from ..probe import N_ACTIONS, N_STATES, Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import FALLING_EPSILON, GAMMA, ROUNDING, with_masks
from ._tables import acts_greedily, explores, legal_values
from .monte_carlo import episodes


def behaviour_probability(run: Recording, table: np.ndarray, step: Step) -> float:
    values, epsilon = legal_values(run, table, step.state), run.config.epsilon_end
    greedy = table[step.state, step.action] == values.max()
    return epsilon / len(values) + (1 - epsilon) * greedy / (values == values.max()).sum()


def learned(
    run: Recording, steps: list[Step], before: np.ndarray, totals: np.ndarray, fresh: bool
) -> np.ndarray:
    """The table after the episode. With `fresh`, the greedy action is chosen after its state's update."""
    config, table, ratio = run.config, before.copy(), 1.0
    following = legal_values(run, before, steps[-1].next_state).max() * (not steps[-1].terminated)
    for step in reversed(steps):
        pair, following = (step.state, step.action), step.reward + config.gamma * following
        if weight := (ratio if config.sampling == "weighted" else 1):
            kept = (1 - config.lr) * totals[pair]
            totals[pair] = kept + weight
            table[pair] = (kept * table[pair] + ratio * following) / totals[pair]
        greedy = masked((table if fresh else before)[step.state], run.mask(step.state)).argmax()
        ratio *= (step.action == greedy) / behaviour_probability(run, before, step)
    return table


@law("importance sampling")
def importance_sampling(run: Recording) -> None:
    """Q(s, a) is Σ W·G over its visits, divided by Σ W (weighted) or by their number (ordinary). W is the
    product of π/b over the later actions of the episode, where π is greedy and b is ε-greedy. After a
    truncation, G ends with the best next value. Each new return makes the older ones fade by `lr`."""
    faults = []
    for fresh in (True, False):
        totals = np.zeros((N_STATES, N_ACTIONS))
        for number, (steps, before, after) in enumerate(episodes(run)):
            exact = learned(run, steps, before, totals, fresh)
            if not np.allclose(after, exact, ROUNDING, ROUNDING):
                faults.append((number, steps, exact, after))
                break
        else:
            return
    number, steps, exact, after = max(faults, key=lambda fault: fault[0])
    state, action = divmod(int(abs(after - exact).argmax()), N_ACTIONS)
    ending = "terminated" if steps[-1].terminated else "was truncated"
    raise Broken(
        f"Episode {number + 1} {ending} after {len(steps)} steps. Q({state}, {action}) is then "
        f"{after[state, action]:.3f}, and should be {exact[state, action]:.3f}."
    )


_BASE = {"steps": 600, "gamma": GAMMA, "lr": 0.0, "initial_value": 0.5, "sampling": "weighted"}
_STEADY = _BASE | {"epsilon_start": 0.4, "epsilon_end": 0.4}
SCENARIOS = [
    Scenario("weighted sampling", _STEADY, (importance_sampling,)),
    Scenario("ordinary sampling", _STEADY | {"sampling": "ordinary"}, (importance_sampling,)),
    Scenario("returns that fade", _STEADY | {"lr": 0.2}, (importance_sampling,)),
    Scenario("a falling ε", _BASE | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[0], importance_sampling))
