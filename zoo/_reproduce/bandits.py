"""Sutton and Barto, chapter 2. Each state of one agent is a separate bandit, so all play at once."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from algos.bandit.agent import Agent
from common.runner import make_config
from envs.bandit import Bandit

from .result import Result, counted, panels

_STEPS, _RUNS = 1000, 2000
_LABELS = "mean reward", "% of pulls of the best arm"
REWARD, BEST = range(2)


def play(runs: int, mean: float = 0.0, **settings: Any) -> np.ndarray:
    """The mean reward and the percentage of best arms at each step, as two rows."""
    env, every = Bandit(mean=mean), np.arange(runs)
    means = np.zeros((runs, env.arms))
    for run in every.tolist():
        env.reset(seed=run + 1)
        means[run] = env.means
    spaces: Any = SimpleNamespace(observation_space=Discrete(runs), action_space=env.action_space)
    agent, curves = Agent(make_config("bandit", **settings), spaces, np.random.default_rng(0)), []
    for _ in counted(_STEPS, "steps"):
        arms = agent.explore(every, agent.config.epsilon_start)
        rewards = env.np_random.normal(means[every, arms])
        agent.learn(every, arms, rewards)
        curves.append((rewards.mean(), 100 * np.mean(arms == means.argmax(1))))
    return np.transpose(curves)


def _compare(effort: float, methods: dict[str, dict], theirs: dict[int, list[str]]) -> tuple[Result, Any]:
    """`theirs` has each method's late value, for each measure that is drawn. Gives the curves too."""
    runs = math.ceil(_RUNS * effort)
    curves = np.array([play(runs, **settings) for settings in methods.values()])
    figure, all_axes = panels(len(theirs))
    rows = []
    for axes, (measure, values) in zip(all_axes, theirs.items(), strict=True):
        for name, curve, value in zip(methods, curves[:, measure], values, strict=True):
            axes.plot(np.arange(1, _STEPS + 1), curve, linewidth=0.8, label=name)
            rows.append((f"{name}: {_LABELS[measure]}", curve[-100:].mean(), f"about {value}"))
        axes.set(xlabel="step", ylabel=_LABELS[measure], ylim=(0, 100) if measure == BEST else None)
        axes.legend(loc="lower right", ncols=len(methods) // 2)
    method = (
        f"Means over {runs:,} ten-armed bandits, and over the last 100 of {_STEPS:,} steps.\n"
        "The book only plots these. The numbers beside ours are from a separate simulation of its set-up.\n"
        "Two samples of 2,000 bandits may differ by 0.05 in reward and 4 points, and twice that at one step."
    )
    return Result(figure, rows, method), curves


def testbed(effort: float) -> Result:
    methods = {f"ε = {epsilon}": {"epsilon_start": epsilon} for epsilon in (0, 0.01, 0.1)}
    return _compare(effort, methods, {REWARD: ["1.04", "1.32", "1.38"], BEST: ["36", "60", "80"]})[0]


def optimism(effort: float) -> Result:
    methods = {
        "Q₁ = 5, ε = 0": {"lr": 0.1, "initial_value": 5, "epsilon_start": 0},
        "Q₁ = 0, ε = 0.1": {"lr": 0.1, "epsilon_start": 0.1},
    }
    result, curves = _compare(effort, methods, {BEST: ["85", "76"]})
    result.rows.append(("Q₁ = 5, ε = 0: the same at step 11", curves[0, BEST, 10], "about 42"))
    return result


def ucb(effort: float) -> Result:
    methods: dict[str, dict] = {
        "UCB, c = 2": {"strategy": "ucb", "ucb_weight": 2},
        "ε = 0.1": {"epsilon_start": 0.1},
    }
    result, curves = _compare(effort, methods, {REWARD: ["1.51", "1.38"]})
    for step, theirs in ((11, "about 1.13"), (12, "about 0.90")):
        result.rows.append((f"UCB, c = 2: the same at step {step}", curves[0, REWARD, step - 1], theirs))
    return result


def gradient_bandit(effort: float) -> Result:
    methods = {
        f"α = {lr}, {name}": {"strategy": "gradient", "mean": 4, "lr": lr, "baseline": baseline}
        for name, baseline in (("with the baseline", True), ("without", False))
        for lr in (0.1, 0.4)
    }
    return _compare(effort, methods, {BEST: ["83", "71", "49", "29"]})[0]
