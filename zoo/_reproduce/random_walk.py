"""Sutton and Barto's prediction methods on the random walk: chapters 6, 7, 9 and 12. γ is 1 throughout.

`values` has a row for each state. Its other axes are step sizes and λs, which all learn from the same walks.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from algos.monte_carlo.agent import discounted_returns
from algos.n_step_sarsa.agent import n_step_return
from algos.sarsa_lambda.agent import (
    accumulating_trace,
    dutch_trace,
    td_lambda_change,
    td_target,
    true_online_change,
)
from common.dynamics import Dynamics

from .result import ZHANG, Result, counted, exact_values, model_of, panels

Walk = tuple[list[int], list[float]]  # The states, with the terminal one, and the rewards.
Learner = Callable[[np.ndarray, Walk], None]
LAMBDAS = np.array([0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1])
STEP_SIZES = np.linspace(0, 1, 51)
_AT_ONCE = 1000


def walk_model(**arguments: Any) -> Dynamics:
    return model_of("zoo/RandomWalk-v0", **arguments)


def walks(model: Dynamics) -> Iterator[Walk]:
    """Endless episodes from the middle. They are drawn many at once from the model, which is far quicker."""
    rng, edges = np.random.default_rng(1), model.probability.cumsum()  # State s's outcomes fill s to s + 1.
    start = (model.shape[0] - 1) // 2
    while True:
        episodes, states, steps = np.arange(_AT_ONCE), np.full(_AT_ONCE, start), []
        while len(episodes):
            outcomes = edges.searchsorted(states + rng.uniform(1e-9, 1 - 1e-9, len(states)))
            steps.append((episodes, outcomes))
            goes_on = ~model.terminated[outcomes]
            episodes, states = episodes[goes_on], model.next_state[outcomes[goes_on]]
        episodes, outcomes = np.hstack(steps)
        for each in np.split(outcomes[episodes.argsort(stable=True)], np.bincount(episodes).cumsum()[:-1]):
            yield [start, *model.next_state[each].tolist()], model.reward[each].tolist()


def n_step_td(values: np.ndarray, walk: Walk, n: int, step_size: Any) -> None:
    """TD(0) has n = 1. With n beyond the episode's end it is constant-α Monte Carlo."""
    states, rewards = walk
    for t, state in enumerate(states[:-1]):
        last_value: Any = values[states[t + n]] if t + n < len(rewards) else 0.0
        values[state] += step_size * (n_step_return(rewards[t : t + n], last_value, 1.0) - values[state])


def td_lambda(values: np.ndarray, walk: Walk, lam: Any, step_size: Any, true_online: bool = False) -> None:
    states, rewards = walk
    trace, old_value = np.zeros(values.shape), 0.0
    for t, reward in enumerate(rewards):
        active, value, next_value = [states[t]], values[states[t]].copy(), values[states[t + 1]].copy()
        error = td_target(reward, next_value, t + 1 == len(rewards), 1.0) - value
        if true_online:
            trace = dutch_trace(trace, active, lam, step_size)
            values += true_online_change(trace, active, error, value - old_value, step_size)
            old_value = next_value
        else:
            trace = accumulating_trace(trace, active, lam)
            values += td_lambda_change(trace, error, step_size)


def offline_lambda_return(values: np.ndarray, walk: Walk, lam: Any, step_size: Any) -> None:
    states, rewards = walk
    returns = [rewards[-1]]
    for state, reward in zip(states[-2:0:-1], rewards[-2::-1], strict=True):
        returns.append(td_target(reward, (1 - lam) * values[state] + lam * returns[-1], False, 1.0))
    for state, target in zip(states, reversed(returns), strict=False):
        values[state] += step_size * (target - values[state])


def errors(model: Dynamics, learn: Learner, first: np.ndarray, episodes: int, runs: float) -> np.ndarray:
    """The RMS error over the states before and after each episode, as a mean over the runs."""
    true, source, found = exact_values(model, [1], 1.0)[1:-1], walks(model), []
    with np.errstate(all="ignore"):  # Accumulating traces diverge at large step sizes.
        for _ in counted(runs, "runs"):
            values = np.array([first] * model.shape[0])
            history = [values.copy()]
            for walk in islice(source, episodes):
                learn(values, walk)
                history.append(values.copy())
            found.append(np.sqrt(((np.moveaxis(np.array(history), 1, -1)[..., 1:-1] - true) ** 2).mean(-1)))
        return np.nan_to_num(np.mean(found, axis=0), nan=np.inf, posinf=np.inf)


def td_and_monte_carlo(effort: float) -> Result:
    model, runs = walk_model(), math.ceil(100 * effort)
    figure, (left, right) = panels(2)
    values = np.full(7, 0.5)
    for episode, walk in enumerate(islice(walks(model), 101)):
        if episode in (0, 1, 10, 100):
            left.plot([*"ABCDE"], values[1:-1].copy(), ".-", label=f"TD, episodes: {episode}")
        n_step_td(values, walk, 1, 0.1)
    left.plot([*"ABCDE"], exact_values(model, [1], 1.0)[1:-1], ".--", color="black", label="true values")
    left.set(xlabel="state", ylabel="value")
    rows = []
    for name, n, line, theirs in (
        ("TD", 1, "-", {0.05: "about 0.035", 0.1: "about 0.05", 0.15: "about 0.07"}),
        ("Monte Carlo", 10**6, ":", dict.fromkeys([0.01, 0.02, 0.03, 0.04], "0.08 to 0.11")),
    ):
        learn = partial(n_step_td, n=n, step_size=np.array([*theirs]))
        curves = errors(model, learn, np.full(len(theirs), 0.5), 100, runs).T
        for (size, value), curve in zip(theirs.items(), curves, strict=True):
            right.plot(curve, line, label=f"{name}, α = {size}")
            rows.append((f"{name}, α = {size}: the last error", curve[-1], value))
    right.set(xlabel="episodes", ylabel="RMS error over the states", ylim=(0, 0.25))
    for axes in (left, right):
        axes.legend(fontsize=8)
    rows.append(("the first error", curve[0], "exactly 0.236"))
    return Result(figure, rows, f"{runs} runs of 100 episodes, from values of 0.5. {ZHANG}")


def early_errors(learn: Learner, shape: tuple[int, ...], runs: int) -> np.ndarray:
    """On 19 states, as a mean over the first ten episodes."""
    return errors(walk_model(length=19, left_reward=-1), learn, np.zeros(shape), 10, runs)[1:].mean(0)


def _draw_by_step_size(axes: Any, curves: np.ndarray, labels: list[str], title: str = "") -> None:
    for number, (curve, label) in enumerate(zip(curves, labels, strict=True)):
        axes.plot(STEP_SIZES, curve.clip(max=1), "-" if number < 7 else "--", label=label)
    axes.set(xlabel="α", ylabel="RMS error, first 10 episodes", ylim=(0.2, 0.56), title=title)
    axes.legend(fontsize=8, ncols=(len(labels) + 1) // 2, loc="lower center")


def _best(curves: np.ndarray, name: str, choices: Any, theirs: list[str]) -> list[tuple[str, float, str]]:
    row, column = np.unravel_index(curves.argmin(), curves.shape)
    labels = "the lowest error", f"its {name}", "its α"
    return list(zip(labels, (curves.min(), choices[row], STEP_SIZES[column]), theirs, strict=True))


def _method(runs: int) -> str:
    return f"19 states, and {runs} runs of 10 episodes. Every setting learns from the same episodes. {ZHANG}"


def n_step(effort: float) -> Result:
    ns, runs = [2**power for power in range(10)], math.ceil(100 * effort)
    learners = [partial(n_step_td, n=n, step_size=STEP_SIZES) for n in ns]
    curves = np.array([early_errors(learn, STEP_SIZES.shape, runs) for learn in learners])
    figure, (axes,) = panels(1)
    _draw_by_step_size(axes, curves, [f"n = {n}" for n in ns])
    rows = _best(curves, "n", ns, ["about 0.27", "4", "0.3 to 0.4"])
    rows += [("n = 1 at α = 0.8", curves[0, 40], "about 0.35"), ("at α = 0", curves[0, 0], "exactly 0.548")]
    return Result(figure, rows, _method(runs))


def _by_lambda(axes: Any, learn: Any, runs: int, title: str = "") -> np.ndarray:
    learner = partial(learn, lam=LAMBDAS[:, None], step_size=STEP_SIZES)
    curves = early_errors(learner, (len(LAMBDAS), len(STEP_SIZES)), runs)
    _draw_by_step_size(axes, curves, [f"λ = {lam:g}" for lam in LAMBDAS], title)
    return curves


def accumulating(effort: float) -> Result:
    (figure, (axes,)), runs = panels(1), math.ceil(100 * effort)
    curves = _by_lambda(axes, td_lambda, runs)
    rows = _best(curves, "λ", LAMBDAS, ["about 0.26", "0.8", "about 0.3"])
    rows += [
        ("λ = 0 at α = 0.8", curves[0, 40], "about 0.35"),
        ("λ = 0.9 at α = 0.8", curves[3, 40], "above 0.55"),
    ]
    return Result(figure, rows, _method(runs))


def true_online(effort: float) -> Result:
    (figure, (left, right)), runs = panels(2), math.ceil(100 * effort)
    online = _by_lambda(
        left, partial(td_lambda, true_online=True), runs, "online λ-return: true online TD(λ)"
    )
    offline = _by_lambda(right, offline_lambda_return, runs, "off-line λ-return")
    rows = _best(online, "λ", LAMBDAS, ["about 0.255", "0.8", "about 0.4"])
    rows += [("λ = 0.8 at α = 1", online[2, -1], "about 0.36")]
    rows += [("the lowest off-line error", offline.min(), "a little above the online one")]
    return Result(figure, rows, _method(runs))


def state_aggregation(effort: float) -> Result:
    model, episodes = walk_model(length=1000, jump=100, left_reward=-1), math.ceil(100_000 * effort)
    weights, visits, step_size = [0.0] * 10, np.zeros(1002), 2e-5 / effort
    for _, (states, rewards) in zip(counted(episodes, "episodes"), walks(model), strict=False):
        np.add.at(visits, states[:-1], 1)
        for state, episode_return in zip(states, discounted_returns(rewards, 1.0), strict=False):
            group = (state - 1) // 100  # Gradient Monte Carlo, where the gradient is 1 for the state's group.
            weights[group] += step_size * (episode_return - weights[group])

    true, shares, x = (
        exact_values(model, [1], 1.0)[1:-1],
        100 * visits[1:-1] / visits.sum(),
        np.arange(1, 1001),
    )
    figure, (left, right) = panels(2)
    left.plot(x, true, label="true value")
    left.plot(x, np.repeat(weights, 100), label="learned value")
    left.set(xlabel="state", ylabel="value")
    left.legend()
    right.fill_between(x, shares, color="grey")
    right.set(xlabel="state", ylabel="% of visits")
    limits = ["−0.83", "−0.65", "−0.47", "−0.28", "−0.09", "0.09", "0.28", "0.47", "0.65", "0.83"]
    rows = [(f"group {n + 1}", weights[n], f"in the limit {limit}") for n, limit in enumerate(limits)]
    rows += [
        ("true value of state 1", true[0], "exactly −0.922"),
        ("% of visits at the start", shares[499], "1.37"),
    ]
    method = (
        f"One run of {episodes:,} episodes with α = {step_size:g}. The limits are computed from the model.\n"
        "With a constant α the weights keep moving around their limits, by about 0.02."
    )
    return Result(figure, rows, method)
