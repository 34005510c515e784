"""Kulkarni et al. (2016), section 4.1."""

import numpy as np

from common.runner import COLOURS, new_figure, smooth

from .result import Result, counted, trained

# The algorithm, its hyperparameters, and the paper's result.
_METHODS: dict[str, tuple[str, dict[str, float], str]] = {
    "hierarchical": ("hierarchical_dqn", {}, "about 0.13"),
    "flat, α = 0.00025": ("q_learning", {"lr": 2.5e-4, "lr_decay": 0.0}, "0.01"),
    "flat, default α": ("q_learning", {}, ""),
}


def run(effort: float) -> Result:
    episodes = int(4000 * max(effort, 0.1))
    figure, rows = new_figure(7.5, 4.4), []
    axes = figure.subplots()
    for (name, (algo, own, theirs)), colour in zip(_METHODS.items(), COLOURS, strict=False):
        settings = {"env": "zoo/Chain-v0", "episodes": episodes, "epsilon_end": 0.1, **own}
        runs = [trained(algo, seed=seed, **settings)[1] for seed in counted(10 * effort, name)]
        mean, x = np.mean(runs, axis=0), np.arange(1, episodes + 1)
        axes.plot(x, smooth(mean, x, episodes // 20), color=colour, label=name)
        rows.append((f"{name}: mean return", mean[-episodes // 4 :].mean(), theirs))
    axes.axhline(0.208, color="grey", linestyle="--", label="the optimum")
    axes.set(
        xlabel="episode", ylabel=f"return while learning, mean of {episodes // 20} episodes", ylim=(0, 0.25)
    )
    axes.legend()
    method = (
        f"ε falls from 1 to 0.1. The last quarter of {episodes:,} episodes, on seeds 1 to {len(runs)}.\n"
        "The paper's gap depends on the flat agent's step size α, so that agent is run with two values of α."
    )
    return Result(figure, rows, method)
