"""Hindsight on bit flipping (Andrychowicz et al. 2017, figure 1), and curiosity in the deep sea."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm

from common.runner import Stream, evaluate_agent, make_env, new_figure

from .result import Result, counted, finished_episodes, panels

_STEPS_FOR_BITS = {5: 5000, 10: 12_000, 15: 20_000, 20: 40_000, 30: 110_000}
_HINDSIGHT = {"DQN with hindsight": (True, "solves up to 50 bits"), "DQN": (False, "solves up to 13 bits")}

_SIZES, _DRAWN_SIZE, _EPISODES, _SEEDS = (6, 10, 14), 14, 1000, 5
# DQN has RND's network and updates. Its ε falls from 1 to 0.05, so it takes far more random actions.
_LIKE_RND = {"hidden": (64,), "lr": 2e-3, "batch_size": 64, "learning_starts": 200, "train_every": 2}
_LIKE_RND |= {"target_every": 20, "lr_decay": 0.9}
# Scaled up, the small costs would make untried actions look good, and that would explore too.
_PLAIN: dict[str, Any] = {"normalize_observations": False, "normalize_returns": False}
_DIVERS = {"ε-greedy DQN": ("dqn", _LIKE_RND | _PLAIN), "RND": ("rnd", _PLAIN | {"bonus_weight": 0.1})}


def success_rate(bits: int, steps: int, hindsight: bool) -> float:
    agent, _ = finished_episodes("her", env_args={"n_bits": bits}, steps=steps, hindsight=hindsight, **_PLAIN)
    config = agent.config
    with make_env(config) as env:
        result = evaluate_agent(env, agent, config.eval_episodes, config.seed, Stream.FINAL)
    return result.measures["success_rate"]


def bit_flip(effort: float) -> Result:
    budgets = {
        bits: steps
        for bits, steps in _STEPS_FOR_BITS.items()
        if steps <= max(_STEPS_FOR_BITS.values()) * effort
    }
    figure, (axes,) = panels(1)
    rows = []
    for name, (hindsight, theirs) in _HINDSIGHT.items():
        rates = []
        for place in counted(len(budgets), name):
            bits, steps = list(budgets.items())[place - 1]
            rates.append(100 * success_rate(bits, steps, hindsight))
            rows.append((f"{name}, {bits} bits: % of episodes solved", rates[-1], theirs * (place == 1)))
        axes.plot(list(budgets), rates, "o-", label=name)
    axes.set(xlabel="bits", ylabel="% of 200 new episodes solved", ylim=(-3, 103))
    axes.legend()
    steps_text = ", ".join(f"{steps:,}" for steps in budgets.values())
    method = (
        f"Seed 1, after {steps_text} steps. Both have the defaults of `her`, with four future goals a step.\n"
        "The paper uses the final state as the goal, and trains for over a million episodes at each size, so "
        "both of its curves reach further."
    )
    return Result(figure, rows, method)


def dive(name: str, size: int, seed: int, episodes: int) -> tuple[int, np.ndarray]:
    """The first episode that finds the treasure, or 0, and the visits to each cell."""
    algo, settings = _DIVERS[name]
    agent, played = finished_episodes(
        algo,
        until=lambda episode: episode[2] > 0.5,
        **settings
        | {"env": "zoo/DeepSea-v0", "env_args": {"size": size}, "seed": seed, "steps": episodes * size},
    )
    visits = agent.replay.take(np.arange(len(agent.replay))).state.sum(0).reshape(size, size).numpy()
    found = played[played[:, 2] > 0.5, 0]
    return int(found[0]) if len(found) else 0, visits


def deep_sea(effort: float) -> Result:
    episodes, seeds = int(_EPISODES * effort), max(1, _SEEDS * effort)
    figure, rows = new_figure(11, 3.9), []
    left, *maps = figure.subplots(1, 3, width_ratios=(1.4, 1, 1))
    for (name, shift), axes in zip(zip(_DIVERS, (-0.3, 0.3), strict=True), maps, strict=True):
        dives = {size: [dive(name, size, seed, episodes) for seed in counted(seeds, name)] for size in _SIZES}
        points = [(size + shift, first or 2 * episodes) for size in _SIZES for first, _ in dives[size]]
        left.plot(*np.transpose(points), "o", alpha=0.6, label=name)
        for size, results in dives.items():
            found = sum(first > 0 for first, _ in results)
            rows.append(
                (f"{name}, size {size}: of {len(results)} seeds, the treasure is found by", found, "")
            )
        visits = np.ma.masked_equal(dives[_DRAWN_SIZE][0][1], 0)
        shading = axes.imshow(visits, norm=LogNorm(1, episodes), cmap="viridis_r")
        axes.plot(_DRAWN_SIZE - 1, _DRAWN_SIZE - 1, "r*", markersize=10)
        axes.set(title=f"{name}, seed 1", xticks=[], yticks=[])
    figure.colorbar(shading, ax=maps, label="visits; white: none", shrink=0.8)
    left.plot(_SIZES, np.exp2(_SIZES), ":", color="grey", label="random play, 2ᴺ")
    left.set(xlabel="size N", ylabel="first episode with the treasure", xticks=_SIZES, yscale="log")
    left.set(ylim=(1, 3 * episodes))
    left.axhspan(episodes, 3 * episodes, color="grey", alpha=0.15)
    left.annotate("not found", (0.02, 0.94), xycoords="axes fraction")
    left.legend(loc="lower right")
    method = (
        f"Each run stops at the treasure, or after {episodes:,} episodes. The maps show the visits "
        f"until then, at size {_DRAWN_SIZE}.\nRandom play finds the treasure in one episode of 2^N."
    )
    return Result(figure, rows, method)
