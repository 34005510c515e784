"""The cases of the equations that choose actions, goals and policies."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from .case import Arguments, Case, call, filled


def _chosen(function: Callable[..., Any], arguments: Arguments) -> np.ndarray:
    values = next(iter(arguments.values()))
    return np.arange(values.shape[-1]) == np.expand_dims(call(function, arguments), -1)


def _choice(situation: str, change: Callable[..., Arguments]) -> Case:
    return Case(situation, change, _chosen, "the share of each action")


def _kind_of_scores(function: Callable[..., Any], arguments: Arguments) -> list[bool]:
    q = arguments["q"].copy()
    scores = np.asarray(call(function, arguments))
    return [bool((scores == q).all()), bool((scores == scores[..., :1]).all())]


def _untried_first(function: Callable[..., Any], arguments: Arguments) -> bool:
    untried, scores = arguments["counts"] == 0, np.asarray(call(function, arguments))
    return bool(scores[untried].min() > scores[~untried].max())


def _steps_used(function: Callable[..., Any], arguments: Arguments) -> list[int]:
    steps = list(call(function, arguments))
    return [steps.count(step) for step in range(arguments["length"] + 1)]


def _searched(root: Any, visits: list[int], values: list[float]) -> Arguments:
    """Of five moves, 0, 2 and 3 are legal."""
    root = copy.copy(root)
    root.moves, root.visits, root.values = [0, 2, 3], visits, values
    return {"root": root}


def _lead_of(lead: float) -> Callable[..., Arguments]:
    """The policy plays the middle action, and the other two are better by `lead` or almost that."""
    return lambda: {
        "q": np.array([[lead, 0, lead / 2], [lead / 2, 0, lead]]) + 1,
        "policy": np.array([[0.0, 1, 0], [0, 1, 0]]),
        "tolerance": 0.25,
    }


_UNTRIED = Case(
    "an untried arm whose estimate is the lowest",
    lambda q, counts: {"q": filled(q, 500, -500), "counts": filled(counts, 1, 0)},
    _untried_first,
    "whether it comes first",
)

CASES: dict[str, tuple[Case, ...]] = {
    "epsilon_greedy": (
        _choice("a tie", lambda values: {"values": filled(values, 1), "epsilon": 0.0}),
        _choice("a tie of two", lambda values: {"values": filled(values, -1, -2, -1), "epsilon": 0.0}),
        _choice("a near tie", lambda values: {"values": filled(values, 1, 1.01, 0), "epsilon": 0.0}),
        _choice("ε = 1", lambda values: {"values": filled(values, 1, 3, 2), "epsilon": 1.0}),
        _choice("ε = 0.6", lambda values: {"values": filled(values, 1, 3, 2), "epsilon": 0.6}),
    ),
    "epsilon_greedy_probabilities": (
        Case("a tie", lambda values: {"values": filled(values, -1, -2, -1), "epsilon": 0.3}),
    ),
    "best_arm": (
        _choice("a tie", lambda scores: {"scores": filled(scores, -1, -2, -1)}),
        _choice("a tie of untried arms", lambda scores: {"scores": filled(scores, 1, np.inf, np.inf)}),
        _choice("a near tie", lambda scores: {"scores": filled(scores, 1, 1.01, 0)}),
    ),
    "epsilon_greedy_scores": tuple(
        Case(situation, change, _kind_of_scores, "whether the scores are [Q, all the same]")
        for situation, change in {
            "ε = 0": lambda q: {"q": filled(q, 1, 3, 2), "epsilon": 0.0},
            "ε = 0.3": lambda q: {"q": filled(q, 1, 3, 2), "epsilon": 0.3},
            "ε = 1": lambda q: {"q": filled(q, 1, 3, 2), "epsilon": 1.0},
        }.items()
    ),
    "ucb_scores": (_UNTRIED,),
    "thompson_scores": (
        _UNTRIED,
        Case("every arm tried", lambda counts: {"counts": filled(counts, 1, 4, 25), "std": 3.0}),
    ),
    "improve_policy": (
        Case("equally good actions", _lead_of(0.0)),
        Case("an action that is better by less than the tolerance", _lead_of(0.125)),
        Case("an action that is better by just the tolerance", _lead_of(0.25)),
        Case("an action that is better by more than the tolerance", _lead_of(0.375)),
    ),
    "hindsight_steps": tuple(
        Case(situation, change, _steps_used, "how often each step is used")
        for situation, change in {
            "the final strategy": lambda: {"t": 1, "length": 5, "strategy": "final", "k": 3},
            "the future strategy": lambda: {"t": 1, "length": 5, "strategy": "future", "k": 3},
            "the last step": lambda: {"t": 4, "length": 5, "strategy": "future", "k": 3},
        }.items()
    ),
    "with_noise": (
        Case(
            "a move that the network rules out", lambda: {"priors": [0.9, 0.1, 0], "share": 0.3, "alpha": 0.2}
        ),
        Case("noise alone", lambda: {"priors": [0.9, 0.1, 0], "share": 1.0, "alpha": 5.0}),
    ),
    "visit_shares": (
        Case(
            "illegal and unvisited moves", lambda root: _searched(root, [1, 0, 3], [0, 0, 0]) | {"n_moves": 5}
        ),
    ),
    "best_move": (
        Case("equally visited moves", lambda root: _searched(root, [2, 2, 2], [0.1, 0.5, 0.2])),
        Case("a high value that few visits found", lambda root: _searched(root, [1, 4, 2], [0.9, 0.1, 0.2])),
    ),
    "priority": (
        Case(
            "an error of 0",
            lambda error: {"error": filled(error, 0)},
            lambda function, arguments: bool(np.all(call(function, arguments) > 0)),
            "whether the priority is above 0",
        ),
    ),
    "expert_share": (
        Case("round 0 and p = 0", lambda: {"decay": 0.0, "rounds": 0}),
        Case("round 1 and p = 0", lambda: {"decay": 0.0, "rounds": 1}),
        Case("a later round", lambda: {"decay": 0.7, "rounds": 3}),
    ),
    "smooth": (
        Case(
            "noise beyond c, and actions near their bounds",
            lambda action, noise: {
                "action": filled(action, 0.9, -0.9, 0.1, -0.1, 0),
                "noise": filled(noise, 2, -2, 2, -2, 0.2),
                "noise_clip": 0.5,
            },
        ),
    ),
}
