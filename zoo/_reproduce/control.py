"""Sutton and Barto's learning curves on the windy gridworld, the mazes and the mountain car."""

from typing import Any

import numpy as np

from algos.monte_carlo.agent import epsilon_greedy_value
from algos.value_iteration.agent import bellman_backup
from envs.maze import WindyGridworld

from .result import ZHANG, Result, counted, finished_episodes, model_of, panels

# The book has no time limit, no schedules and no optimism.
_PLAIN: dict[str, Any] = {
    "max_episode_steps": 100_000,
    "lr_decay": 0,
    "initial_value": 0,
    "epsilon_start": 0.1,
    "epsilon_end": 0.1,
}


def episode_ends(algo: str, **settings: Any) -> tuple[Any, np.ndarray]:
    """The trained agent, and the step at which each episode ended."""
    agent, episodes = finished_episodes(algo, **_PLAIN | settings)
    return agent, episodes[:, 1].astype(int)


def _lengths(algo: str, runs: float, name: str, **settings: Any) -> np.ndarray:
    """Of each episode, with a row for each seed."""
    return np.diff([episode_ends(algo, seed=seed, **settings)[1] for seed in counted(runs, name)], prepend=0)


def _finished_by_step(all_ends: list[np.ndarray], steps: int) -> np.ndarray:
    return np.array([ends.searchsorted(np.arange(steps + 1), side="right") for ends in all_ends])


def _greedy_steps(agent: Any) -> int:
    grid = WindyGridworld()
    (state,), steps, finished = grid.starts, 0, False
    while not finished and steps < 100:
        (_, state, _, finished), steps = grid.outcomes(state, agent.act(state))[0], steps + 1
    return steps


def _best_exploring_steps(epsilon: float) -> float:
    """By value iteration over the ε-greedy policies."""
    model = model_of("zoo/WindyGridworld-v0")
    values = np.zeros(model.shape[0])
    for _ in range(300):
        values = np.array([epsilon_greedy_value(row, epsilon) for row in bellman_backup(model, values, 1.0)])
    return -values[WindyGridworld().starts[0]]


def windy(effort: float) -> Result:
    settings = {"env": "zoo/WindyGridworld-v0", "steps": 8000, "gamma": 1, "lr": 0.5}
    runs = [episode_ends("sarsa", seed=seed, **settings) for seed in counted(100 * effort, "runs")]
    finished = _finished_by_step([ends for _, ends in runs], 8000)
    figure, (axes,) = panels(1)
    axes.plot(finished[:10].T, color="grey", linewidth=0.5)
    axes.plot(finished.mean(0), linewidth=2, label="the mean (grey: the first ten seeds)")
    axes.set(xlabel="step", ylabel="episodes finished")
    axes.legend()
    greedy = np.array([_greedy_steps(agent) for agent, _ in runs])
    late = np.concatenate([np.diff(ends)[-20:] for _, ends in runs])
    rows = [
        ("episodes in 8,000 steps", finished[:, -1].mean(), "about 160"),
        ("the shortest greedy path", greedy.min(), "15"),
        ("% of runs whose greedy path has 15 steps", 100 * np.mean(greedy == 15), "its one run"),
        ("median steps of a late ε-greedy episode", np.median(late), ""),
        ("their mean", late.mean(), "about 17"),
        ("the lowest mean that ε = 0.1 allows", _best_exploring_steps(0.1), ""),
    ]
    method = (
        f"ε = 0.1 and α = 0.5, on seeds 1 to {len(runs)}. Late episodes are the last 20. {ZHANG}\n"
        "The book describes one run, and ours do worse on average. Its 17 steps are what the best ε-greedy "
        "policy takes. With so large an α the values keep moving, and most runs are not at that policy."
    )
    return Result(figure, rows, method)


def dyna_maze(effort: float) -> Result:
    (figure, (axes,)), rows = panels(1), []
    for steps, theirs in ((0, "about 25"), (5, "about 5"), (50, "about 3")):
        name = f"{steps} planning steps"
        lengths = _lengths("dyna_q", 30 * effort, name, episodes=50, gamma=0.95, lr=0.1, planning_steps=steps)
        mean = lengths.mean(0)
        axes.plot(np.arange(2, 51), mean[1:], label=name)
        rows.append(
            (f"{name}: the first episode under 28 steps", np.append(mean < 28, True).argmax() + 1, theirs)
        )
    axes.axhline(14, color="grey", linestyle="--", linewidth=0.8, label="the shortest path")
    axes.set(xlabel="episode", ylabel="steps in the episode")
    axes.legend()
    method = (
        f"γ = 0.95, α = 0.1 and ε = 0.1. Means over seeds 1 to {len(lengths)}.\n"
        "28 steps is twice the shortest path. The source's numbers are where its curves flatten.\n"
        f"{ZHANG}"
    )
    return Result(figure, rows, method)


def _changing_maze(runs: float, change_at: int, kappa: float, theirs: list[str], **settings: Any) -> Result:
    (figure, (axes,)), rows, steps = panels(1), [], settings["steps"]
    for name, bonus, value in zip(("Dyna-Q+", "Dyna-Q"), (kappa, 0), theirs, strict=True):
        own = settings | {"gamma": 0.95, "lr": 1, "bonus": bonus, "max_episode_steps": steps}
        ends = [episode_ends("dyna_q", seed=seed, **own)[1] for seed in counted(runs, name)]
        finished = _finished_by_step(ends, steps - 1)  # Only an episode that ends later can be truncated.
        axes.plot(finished.mean(0), label=name)
        rows += [(f"{name}: goals reached", finished[:, -1].mean(), value)]
        rows += [(f"{name}: its standard error", finished[:, -1].std() / max(1, len(ends) - 1) ** 0.5, "")]
    axes.axvline(change_at, color="grey", linestyle="--", label="the maze changes")
    axes.set(xlabel="step", ylabel="cumulative reward")
    axes.legend()
    method = (
        f"γ = 0.95 and ε = 0.1, on seeds 1 to {len(ends)}. {ZHANG}\n"
        f"α = 1, {settings['planning_steps']} planning steps and κ = {kappa:g} are Zhang's choices."
    )
    return Result(figure, rows, method)


def blocking_maze(effort: float) -> Result:
    settings = {"env": "zoo/BlockingMaze-v0", "steps": 3000, "planning_steps": 10}
    return _changing_maze(50 * effort, 1000, 1e-4, ["about 130", "about 75"], **settings)


def shortcut_maze(effort: float) -> Result:
    settings = {"env": "zoo/ShortcutMaze-v0", "steps": 6000, "planning_steps": 50}
    return _changing_maze(20 * effort, 3000, 1e-3, ["about 365", "about 300"], **settings)


def mountain_car(effort: float) -> Result:
    (figure, (axes,)), rows = panels(1), []
    episodes = min(500, max(5, int(1500 * effort)))
    settings = {"episodes": episodes, "epsilon_start": 0, "epsilon_end": 0, "gamma": 1}
    settings |= {"trace_lambda": 0, "bins": 8, "tilings": 8}
    for lr, theirs in ((0.1, (200, 135)), (0.2, (165, 130)), (0.5, (140, 120))):
        name = f"α = {lr}/8"
        lengths = _lengths("sarsa_lambda", 4 * effort, name, lr=lr, trace="replacing", **settings)
        axes.semilogy(np.arange(1, episodes + 1), lengths.mean(0), linewidth=0.8, label=name)
        rows.append((f"{name}: steps in the first episode", lengths[:, 0].mean(), "above 1,000"))
        for last, value in zip((min(110, episodes), episodes), theirs, strict=True):
            rows.append(
                (
                    f"{name}: in the 20 episodes up to {last}",
                    lengths[:, :last][:, -20:].mean(),
                    f"about {value}",
                )
            )
    axes.set(xlabel="episode", ylabel="steps in the episode", ylim=(100, 1500), yticks=[100, 200, 400, 1000])
    axes.minorticks_off()
    axes.legend()
    method = (
        f"8 tilings of 8×8, ε = 0 and no time limit. Means over seeds 1 to {len(lengths)}.\n"
        f"The book has more runs. {ZHANG}"
    )
    return Result(figure, rows, method, digits=4)
