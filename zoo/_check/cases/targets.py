"""The cases of the equations that compute returns, targets, values and traces."""

from dataclasses import replace
from typing import Any

import numpy as np

from .case import Arguments, Case, by_step, filled, typed


def _endings(terminated: np.ndarray, truncated: np.ndarray) -> Arguments:
    """A terminal state, a time limit and both at once, each after a step that goes on. So does the last."""
    ends = {
        "terminated": by_step(terminated, 0, 1, 0, 0, 0, 1),
        "truncated": by_step(truncated, 0, 0, 0, 1, 0, 1),
    }
    for flags in ends.values():
        flags[-1] = False
    return ends


def _last_value(last_value: Any) -> Arguments:
    if np.ndim(last_value) == 0:
        return {"last_value": 2.0}
    values = np.zeros_like(last_value)
    values[-1] = 2
    return {"last_value": values}


def _returns_at(returns: Any, probs: Any, atoms: Any, *places: float) -> Arguments:
    """A place is counted in atoms from the lowest one."""
    values = [float(atoms[0] + place * (atoms[1] - atoms[0])) for place in places]
    return {"returns": filled(returns, *values), "probs": filled(probs, 1 / probs.shape[1])}


_ENDINGS = "a terminal state, a time limit, and both at once"
_RETURNS = (
    Case(
        _ENDINGS,
        lambda terminated, truncated, next_value: (
            _endings(terminated, truncated) | {"next_value": filled(next_value, 1, -2, 3, 0.5, 2)}
        ),
    ),
)
_REVISITED = (Case("features that were active before", lambda trace: {"trace": filled(trace, 0.5, 2, 1)}),)

CASES: dict[str, tuple[Case, ...]] = {
    "td_target": (
        Case("a terminal state", lambda terminated: {"terminated": filled(terminated, 1, 0)}),
        Case("no terminal state", lambda terminated: {"terminated": filled(terminated, 0)}),
        Case("transitions of several steps", lambda span: {"span": filled(span, 1, 2, 5)}),
    ),
    "soft_target": (
        Case(
            "a terminal state",
            lambda batch: {"batch": batch._replace(terminated=filled(batch.terminated, 1, 0))},
        ),
    ),
    "n_step_returns": _RETURNS,
    "lambda_returns": _RETURNS,
    "gae": (Case("episodes that end within the rollout", lambda done: {"done": by_step(done, 0, 0, 1)}),),
    "discounted_returns": (Case("a truncated episode", _last_value),),
    "continued_return": (Case("γ = 1", lambda: {"rewards": [1.0, 2.0], "gamma": 1.0}),),
    "n_step_return": (
        Case("one reward", lambda: {"rewards": [1.0], "last_value": 3.0}),
        Case("five rewards", lambda: {"rewards": [1.0, -2.0, 3.0, 5.0, 8.0], "last_value": 3.0}),
    ),
    "n_step_reward": (
        Case("one reward", lambda: {"rewards": [1.0]}),
        Case("five rewards", lambda: {"rewards": [1.0, -2.0, 3.0, 5.0, 8.0]}),
    ),
    "value_of_best": (
        Case(
            "two estimates that disagree",
            lambda choosing_q, valuing_q: {
                "choosing_q": filled(choosing_q, 1, 3, 2),
                "valuing_q": filled(valuing_q, 6, 4, 5),
            },
        ),
    ),
    "ordinary_update": (Case("a ratio of 0", lambda: {"estimate": 2.0, "count": 3.0, "ratio": 0.0}),),
    "weighted_update": (
        Case("a ratio of 0", lambda: {"estimate": 2.0, "total": 3.0, "ratio": 0.0}),
        Case("the first return", lambda: {"estimate": 2.0, "total": 0.0, "ratio": 0.5}),
    ),
    "bellman_backup": (
        Case(
            "terminal states",
            lambda dynamics, values: {
                "dynamics": replace(dynamics, terminated=filled(dynamics.terminated, 1, 0)),
                "values": filled(values, 1, -2, 3),
            },
        ),
    ),
    "evaluate_policy": (
        Case("too few sweeps to converge", lambda values: {"values": filled(values, 5), "max_sweeps": 2}),
        Case(
            "a wide tolerance",
            lambda values: {"values": filled(values, 5), "tolerance": 0.1, "max_sweeps": 500},
        ),
        Case(
            "a policy that mixes its actions",
            lambda policy: {"policy": filled(policy, 1 / policy.shape[1]), "max_sweeps": 3},
        ),
    ),
    "project": (
        Case(
            "returns that fall on an atom",
            lambda returns, probs, atoms: _returns_at(returns, probs, atoms, 0, 1, len(atoms) - 1),
        ),
        Case(
            "returns beyond the atoms",
            lambda returns, probs, atoms: _returns_at(returns, probs, atoms, -2.5, 0.25, len(atoms) + 1.5),
        ),
    ),
    "results_by_turn": (
        Case("a game of odd length", lambda: {"final_result": -1, "length": 3}),
        Case("a game of even length", lambda: {"final_result": -1, "length": 4}),
        Case("a game that the last move loses", lambda: {"final_result": 1, "length": 3}),
        Case("a draw", lambda: {"final_result": 0, "length": 3}),
    ),
    "is_third_repetition": (
        Case("two earlier visits", lambda: {"position": 7, "earlier": [1, 7, 2, 7, 3]}),
        Case("two earlier visits from the start", lambda: {"position": 7, "earlier": [7, 2, 7, 3]}),
        Case("one earlier visit", lambda: {"position": 7, "earlier": [1, 2, 7, 3]}),
        Case("two visits of the other player", lambda: {"position": 7, "earlier": [1, 7, 2, 7]}),
        Case("the first move", lambda: {"position": 7, "earlier": []}),
    ),
    "with_goal": (
        Case("one part of the state", lambda parts: {"parts": ("observation",)}),
        Case("two parts of the state", lambda parts: {"parts": ("observation", "achieved_goal")}),
    ),
    "intrinsic_reward": (
        Case("a goal that is met", lambda: {"reached": True, "reward": -3.0, "reward_share": 0.25}),
        Case("a goal that is not met", lambda: {"reached": False, "reward": -3.0, "reward_share": 0.25}),
    ),
    "scaled_bonus": (Case("errors of another size", lambda errors: {"errors": filled(errors, 10, 300)}),),
    "standardize": (Case("a single sample", lambda advantage: {"advantage": typed(advantage, [2.0])}),),
    "group_advantages": (
        Case("scaling", lambda rewards: {"rewards": filled(rewards, 0, 1, 3), "scale": True}),
        Case("no scaling", lambda rewards: {"rewards": filled(rewards, 0, 1, 3), "scale": False}),
        Case("equal rewards", lambda rewards: {"rewards": filled(rewards, 1), "scale": True}),
        Case("rewards 10⁻⁴ apart", lambda rewards: {"rewards": filled(rewards, 0, 1e-4), "scale": True}),
    ),
    "chunk_rows": (
        Case(
            "chunks that pass an episode's end",
            lambda steps_left: {"steps_left": filled(steps_left, 0, 1, 2, 9), "length": 4},
        ),
    ),
    "tiling_shifts": (Case("three coordinates", lambda: {"dimensions": 3, "tilings": 8}),),
    "tile_coordinates": (
        Case("coordinates of 0", lambda point: {"point": filled(point, 0)}),
        Case("coordinates of 1", lambda point: {"point": filled(point, 1)}),
    ),
    "accumulating_trace": _REVISITED,
    "replacing_trace": _REVISITED,
    "dutch_trace": _REVISITED,
}
