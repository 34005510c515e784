"""What the laws of the tabular algorithms share."""

from typing import Any

import numpy as np

from ..probe import N_ACTIONS, N_STATES
from ..recording import Moment, Recording
from . import Untestable, law
from ._shared import expect_epsilon_greedy, expect_greedy


def tables(run: Recording, moment: Moment) -> np.ndarray:
    """The tables of action values in the model, as (table, state, action)."""
    found = [moment.get(name) for name in run.agent.MODEL]
    arrays = [
        each.reshape(-1, N_STATES, N_ACTIONS)
        for each in found
        if isinstance(each, np.ndarray)
        and each.shape[-2:] == (N_STATES, N_ACTIONS)
        and each.dtype.kind == "f"
    ]
    if not arrays:
        raise Untestable("MODEL names no array with a row for each state and a column for each action")
    return np.concatenate(arrays)


def legal_values(run: Recording, table: np.ndarray, state: int) -> np.ndarray:
    mask = run.mask(state)
    return table[state] if mask is None else table[state, mask]


def exploring_value(values: np.ndarray, epsilon: float) -> Any:
    return (1 - epsilon) * values.max() + epsilon * values.mean()


@law("exploration")
def explores(run: Recording) -> None:
    """An action is random with probability ε, and greedy otherwise."""
    values = [tables(run, step.moment).mean(0)[step.state] for step in run.steps]
    expect_epsilon_greedy([step.action for step in run.steps], values)


@law("greedy policy")
def acts_greedily(run: Recording) -> None:
    """`act` gives the action with the highest value, and `value` gives that value."""
    for step in run.steps[-1 :: -len(run.steps) // 5]:
        expect_greedy(run.agent_at(step.moment), range(N_STATES), tables(run, step.moment).mean(0))
