"""Sutton and Barto, example 6.6."""

import numpy as np

from common.runner import COLOURS, new_figure

from .result import Result, counted, trained

_BOOK = {"sarsa": "about −25", "q_learning": "about −50"}  # Read off its plot.
_SETTINGS = {
    "env": "zoo/CliffWalking-v0",
    "episodes": 500,
    "max_episode_steps": 100_000,  # The book has no limit.
    "gamma": 1.0,
    "lr": 0.5,
    "lr_decay": 0.0,
    "epsilon_start": 0.1,
    "epsilon_end": 0.1,
}


def run(effort: float) -> Result:
    figure, rows = new_figure(7.5, 4.4), []
    axes = figure.subplots()
    for (algo, theirs), colour in zip(_BOOK.items(), COLOURS, strict=False):
        rewards = np.array([trained(algo, seed=seed, **_SETTINGS)[1] for seed in counted(100 * effort, algo)])
        axes.plot(np.arange(1, 501), rewards.mean(0), color=colour, linewidth=1, label=algo)
        rows.append((f"{algo}, mean return", rewards[:, -300:].mean(), theirs))
    axes.set(xlabel="episode", ylabel="return while learning", ylim=(-100, 0))
    axes.legend()
    return Result(
        figure, rows, f"ε = 0.1 and α = 0.5. The last 300 of 500 episodes, on seeds 1 to {len(rewards)}."
    )
