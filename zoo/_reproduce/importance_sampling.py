"""Sutton and Barto, examples 5.4 and 5.5: off-policy estimates of one state's value."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from algos.off_policy_monte_carlo.agent import importance_ratio, ordinary_update, weighted_update

from .result import ZHANG, Result, counted, panels

STICK, HIT = 0, 1
BLACKJACK_VALUE = -0.277204  # Computed exactly. The book's −0.27726 is an average of samples.
_KINDS = "ordinary", "weighted"


def estimates(play: Callable[[], tuple[float, float]], episodes: int) -> np.ndarray:
    """Both estimates after each episode, as two rows. `play` gives an episode's return and its ratio."""
    ordinary = weighted = (0.0, 0.0)
    found = []
    for _ in range(episodes):
        sample = play()
        ordinary, weighted = ordinary_update(*ordinary, *sample), weighted_update(*weighted, *sample)
        found.append((ordinary[0], weighted[0]))
    return np.transpose(found)


def play_blackjack(game: Any) -> tuple[float, float]:
    """From 13 with a usable ace against a 2. It stops at a ratio of 0, where the return has no weight."""
    game.player, game.dealer = [1, 2], [2, min(int(game.np_random.integers(1, 14)), 10)]
    total, reward, ratio, terminated = 13, 0.0, 1.0, False
    while not terminated:
        action = HIT if game.np_random.random() < 0.5 else STICK
        ratio *= importance_ratio(action == (STICK if total >= 20 else HIT), 0.5)
        if ratio == 0:
            break
        (total, _, _), reward, terminated, _, _ = game.step(action)
    return reward, ratio


def blackjack(effort: float) -> Result:
    game, episodes, errors = gym.make("Blackjack-v1", sab=True).unwrapped, 10_000, []
    for seed in counted(100 * effort, "runs"):
        game.reset(seed=seed)
        errors.append((estimates(partial(play_blackjack, game), episodes) - BLACKJACK_VALUE) ** 2)
    ordinary, weighted = np.mean(errors, axis=0)
    figure, (axes,) = panels(1)
    for kind, error in zip(_KINDS, (ordinary, weighted), strict=True):
        axes.semilogx(np.arange(1, episodes + 1), error, label=f"{kind} importance sampling")
    axes.set(xlabel="episodes", ylabel="mean squared error", ylim=(-0.1, 5))
    axes.legend()
    rows = [
        ("ordinary: squared error after one episode", ordinary[0], "above 5"),
        ("weighted: the largest squared error", weighted.max(), "about 0.5"),
        ("ordinary: after 1,000 episodes", ordinary[999], "near 0"),
        ("weighted: after 1,000 episodes", weighted[999], "near 0"),
    ]
    method = (
        f"{len(errors)} runs of {episodes:,} episodes of random play. The target sticks on 20 and 21.\n"
        "A few large ratios make most of the ordinary error, so its first values vary widely.\n"
        f"{ZHANG}"
    )
    return Result(figure, rows, method)


def play_loop(rng: np.random.Generator) -> tuple[float, float]:
    """Right ends with 0. Left loops back with probability 0.9, or ends with 1. The target goes left."""
    ratio = 1.0
    while True:
        left = rng.random() < 0.5
        ratio *= importance_ratio(left, 0.5)
        if not left or rng.random() < 0.1:
            return float(left), ratio


def infinite_variance(effort: float) -> Result:
    episodes = max(1000, int(1_000_000 * effort))
    figure, (axes,) = panels(1)
    drawn, last = np.unique(np.geomspace(1, episodes, 3000).astype(int)), []
    for seed in counted(10, "runs"):
        found = estimates(partial(play_loop, np.random.default_rng(seed)), episodes)
        axes.semilogx(drawn, found[0, drawn - 1], linewidth=0.8)
        last.append(found[:, -1].copy())
    axes.axhline(1, color="grey", linestyle="--")
    axes.set(xlabel="episodes", ylabel="ordinary importance sampling's estimate", ylim=(0, 3))
    rows = [
        (f"{kind}: the {name} last estimate", pick(values), theirs)
        for kind, values, theirs in zip(_KINDS, np.transpose(last), ("not yet 1", "exactly 1"), strict=True)
        for name, pick in (("lowest", min), ("highest", max))
    ]
    return Result(
        figure, rows, f"Ten runs of {episodes:,} episodes, fewer than the book's. The true value is 1."
    )
