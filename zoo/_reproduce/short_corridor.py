"""Sutton and Barto, chapter 13. With one observation, the policy is a gradient bandit's softmax."""

import math
from typing import Any

import numpy as np

from algos.bandit.agent import preference_gradient, softmax, updated_estimate
from algos.monte_carlo.agent import discounted_returns
from common.dynamics import Dynamics
from envs.short_corridor import GOAL, RIGHT

from .result import ZHANG, Result, counted, exact_values, model_of, panels

_EPISODES, _TIME_LIMIT = 1000, 1000


def _model() -> Dynamics:
    return model_of("zoo/ShortCorridor-v0", observe_position=True)


def values(effort: float) -> Result:
    model = _model()

    def value(right: float) -> float:
        return exact_values(model, [1 - right, right], 1.0)[0]

    chances = np.linspace(0.03, 0.97, 95)
    curve = np.array([value(each) for each in chances])
    best = max(chances[curve.argmax()] + np.linspace(-0.01, 0.01, 21), key=value)
    figure, (axes,) = panels(1)
    axes.plot(chances, curve, color="black")
    rows = [("the best probability of right", best, "0.59; exactly 0.586")]
    for name, right, theirs in (
        ("the best stochastic policy", best, "−11.6; exactly −11.657"),
        ("ε-greedy right", 0.95, "exactly −44.2"),
        ("ε-greedy left", 0.05, "exactly −82.1"),
    ):
        axes.plot(right, value(right), "o", label=name)
        rows.append((f"the value of {name}", value(right), theirs))
    axes.set(xlabel="probability of right", ylabel="value of the start", xlim=(0, 1), ylim=(-100, 0))
    axes.legend()
    return Result(figure, rows, "Iterative policy evaluation. ε is 0.1.", digits=5)


def policy(preferences: np.ndarray) -> np.ndarray:
    return softmax(preferences).clip(0.05, 0.95)


def play(model: Dynamics, right: np.ndarray, rng: np.random.Generator) -> list[Any]:
    """An episode of each run, as (step, run) arrays: actions, rewards, and whether it was going on."""
    states = np.zeros(len(right), int)
    steps: list[tuple] = []
    while (playing := states != GOAL).any() and len(steps) < _TIME_LIMIT:
        actions = (rng.random(len(right)) < right).astype(int)
        outcomes = 2 * states + actions  # Each pair has one outcome.
        steps.append((actions, model.reward[outcomes], playing))
        states = model.next_state[outcomes]
    return [np.array(column) for column in zip(*steps, strict=True)]


def learn(runs: int, episodes: int, lr: float, baseline_lr: float) -> np.ndarray:
    """REINFORCE from a probability of 0.05 for right. Gives the returns as (episode, run)."""
    model, rng, found = _model(), np.random.default_rng(1), []
    preferences, baseline = np.tile(np.log([0.95, 0.05]), (runs, 1)), np.zeros(runs)
    for _ in counted(episodes, "episodes"):
        actions, rewards, playing = play(model, policy(preferences)[:, RIGHT], rng)
        returns = discounted_returns(list(rewards), 1.0)
        for action, following, going in zip(actions, returns, playing, strict=True):
            advantage = going * (following - baseline)
            baseline = updated_estimate(baseline, following, going * baseline_lr)
            preferences += lr * preference_gradient(policy(preferences), action, advantage)
        found.append(returns[0])
    return np.array(found)


def reinforce(effort: float) -> Result:
    runs, episodes = math.ceil(100 * effort), min(_EPISODES, max(100, int(_EPISODES * effort)))
    (figure, (axes,)), rows = panels(1), []
    for name, lr, baseline_lr, early in (
        ("REINFORCE, α = 2⁻¹³", 2**-13, 0, "far below −11.6"),
        ("with a baseline, α = 2⁻⁹ and 2⁻⁶", 2**-9, 2**-6, "near −11.6"),
    ):
        returns = learn(runs, episodes, lr, baseline_lr)
        axes.plot(np.arange(1, episodes + 1), returns.mean(1), linewidth=0.8, label=name)
        rows += [(f"{name}: episodes 91 to 110", returns[90:110].mean(), early)]
        rows += [(f"{name}: the last 100", returns[-100:].mean(), "near −11.6")]
    axes.axhline(-6 - 4 * 2**0.5, color="grey", linestyle="--", label="the best stochastic policy")
    axes.set(xlabel="episode", ylabel="return", ylim=(-90, -5))
    axes.legend()
    method = (
        f"Mean returns of {runs} runs of {episodes:,} episodes. {ZHANG}\n"
        "As there, each probability is kept from 0.05 to 0.95. Without that, one long early episode can push "
        "a run to a policy that never reaches the goal."
    )
    return Result(figure, rows, method)
