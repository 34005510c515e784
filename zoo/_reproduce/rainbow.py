"""Hessel et al. (2018), figure 3, on CartPole in place of 57 Atari games."""

from typing import Any

import numpy as np

from common.runner import COLOURS

from .result import Result, counted, finished_episodes, panels

_STEPS, _SEEDS, _POINTS = 8000, 6, 20
# With these, so few steps show the differences.
_QUICK: dict[str, Any] = {"n_step": 20, "buffer_size": 4000, "lr": 7e-3, "lr_decay": 0.9, "batch_size": 128}
_QUICK |= {"train_every": 8, "v_min": 0.0, "v_max": 100.0}
_QUICK |= {"normalize_observations": False, "normalize_returns": False}
_PARTS: dict[str, tuple[dict[str, Any], str]] = {  # How each is switched off, and what the paper found.
    "double": ({"double": False}, "hardly matters"),
    "priorities": ({"prioritized": False}, "a large loss"),
    "dueling": ({"dueling": False}, "hardly matters"),
    "n-step": ({"n_step": 1}, "a large loss"),
    "distribution": ({"distributional": False}, "a loss, but only late"),
    "noise": ({"noisy": False}, "a loss"),
}


def curve(seed: int, steps: int, switches: dict[str, Any]) -> np.ndarray:
    """At evenly spaced steps, the return of the training episode that was being played."""
    _, episodes = finished_episodes("rainbow", seed=seed, steps=steps, **_QUICK | switches)
    places = episodes[:, 1].searchsorted(np.arange(1, _POINTS + 1) * steps / _POINTS)
    return episodes[places, 2]


def run(effort: float) -> Result:
    steps = int(_STEPS * effort)
    variants: dict[str, Any] = {"Rainbow": ({}, "the best")}
    variants |= {f"no {part}": each for part, each in _PARTS.items()}
    figure, (left, right) = panels(2)
    rows = []
    for place, (name, (switches, theirs)) in enumerate(variants.items()):
        curves = np.array([curve(seed, steps, switches) for seed in counted(max(2, _SEEDS * effort), name)])
        colour, means = COLOURS[place - 1] if place else "black", curves.mean(1)
        left.plot(np.arange(1, _POINTS + 1) * steps / _POINTS, curves.mean(0), color=colour, label=name)
        error = means.std(ddof=1) / len(means) ** 0.5
        right.plot(means, [name] * len(means), ".", color=colour, alpha=0.4)
        right.errorbar(means.mean(), [name], xerr=error, fmt="D", color=colour)
        rows.append((f"{name}, ± {error:.0f}", means.mean(), theirs))
    left.set(xlabel="step", ylabel=f"training return, mean of {len(means)} seeds")
    right.set(xlabel="mean over the run: each seed, and ± a standard error")
    right.invert_yaxis()
    method = (
        f"The mean training return over {steps:,} steps of CartPole-v1, ± its standard error, on seeds 1 to "
        f"{len(means)}. Each variant has the full agent's hyperparameters, with n = 20.\n"
        "The paper trains for 200 million frames on each of 57 Atari games. "
        "A part that helps there need not help here."
    )
    return Result(figure, rows, method)
