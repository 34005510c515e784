"""Kulkarni et al. (2016), section 4.1."""

import numpy as np

from common._figures import COLOURS, new_figure

from .._compare.statistics import smooth
from .result import Result, counted, trained

_PAPER = {"hierarchical_dqn": "about 0.13", "q_learning": "0.01"}


def run(effort: float) -> Result:
    episodes = int(4000 * max(effort, 0.1))
    figure, rows = new_figure(7.5, 4.4), []
    axes = figure.subplots()
    for (algo, theirs), colour in zip(_PAPER.items(), COLOURS, strict=False):
        settings = {"env": "zoo/Chain-v0", "episodes": episodes, "epsilon_end": 0.1}
        runs = [trained(algo, seed=seed, **settings)[1] for seed in counted(10 * effort, algo)]
        mean, x = np.mean(runs, axis=0), np.arange(1, episodes + 1)
        axes.plot(x, smooth(mean, x, episodes // 20), color=colour, label=algo)
        rows.append((f"{algo}, mean return", mean[-episodes // 4 :].mean(), theirs))
    axes.axhline(0.208, color="grey", linestyle="--", label="the optimum")
    axes.set(
        xlabel="episode", ylabel=f"return while learning, mean of {episodes // 20} episodes", ylim=(0, 0.25)
    )
    axes.legend()
    method = f"ε falls from 1 to 0.1. The last quarter of {episodes:,} episodes, on seeds 1 to {len(runs)}."
    return Result(figure, rows, method)
