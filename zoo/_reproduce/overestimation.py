"""Fujimoto et al. (2018), figure 1, with a thirtieth of the paper's steps."""

from contextlib import closing
from typing import Any

import numpy as np

from common.env import Env
from common.runner import (
    COLOURS,
    Stream,
    advance,
    derive,
    make_agent,
    make_config,
    make_env,
    make_trainer,
    new_figure,
    play,
    seeded_globals,
)

from .result import Result, counted

_STEPS, _POINTS, _EPISODES = 30_000, 15, 5
_SETTINGS = {"env": "Hopper-v5", "hidden": (64, 64), "n_envs": 2, "lr": 1e-3, "tau": 0.02, "eval_every": 0}
_SETTINGS |= {"gamma": 0.99, "lr_decay": 0.0, "batch_size": 128, "exploration_noise": 0.1}
_SETTINGS |= {"normalize_observations": False, "normalize_returns": False}  # As in the paper.
_DDPG = {"twin_critics": False, "delayed_updates": False, "target_smoothing": False}
_METHODS = {
    "DDPG": (_DDPG, "above 0"),
    "CDQ": (_DDPG | {"twin_critics": True}, "far smaller than DDPG's"),
}


def measure(env: Env, agent: Any, first_seed: int) -> np.ndarray:
    """Q₁(s, π(s)) and the discounted return that really followed, as means over a few episodes' states."""
    import torch

    pairs = []
    for episode in range(_EPISODES):
        states, rewards, _ = zip(*play(env, agent, advance(first_seed, episode)), strict=True)
        rows = np.array(states[:-1])
        with torch.no_grad():
            estimates = agent.critics(torch.from_numpy(np.hstack([rows, agent.act(rows)])))[0, :, 0].tolist()
        true = 0.0
        for estimate, reward in zip(reversed(estimates), reversed(rewards[1:]), strict=True):
            true = reward + agent.config.gamma * true
            pairs.append((estimate, true))
    return np.mean(pairs, axis=0)


def trace(seed: int, steps: int, switches: dict[str, bool]) -> list[np.ndarray]:
    config = make_config("td3", seed=seed, steps=steps, **_SETTINGS, **switches)
    points: list[np.ndarray] = []
    with make_env(config) as env, closing(make_trainer(config, env, make_agent(config, env))) as trainer:

        def after_call(_: object) -> None:
            if trainer.tally.steps * _POINTS >= (len(points) + 1) * steps:
                points.append(measure(trainer.eval_env, trainer.agent, derive(seed, Stream.INTERIM)))

        with seeded_globals(seed, Stream.TRAINING):
            trainer.train(after_call)
    return points


def run(effort: float) -> Result:
    steps, figure, rows = int(_STEPS * effort), new_figure(7.5, 4.4), []
    axes = figure.subplots()
    for (name, (switches, theirs)), colour in zip(_METHODS.items(), COLOURS[1::-1], strict=True):
        runs = np.array([trace(seed, steps, switches) for seed in counted(3 * effort, name)])
        x = np.arange(1, _POINTS + 1) * steps / _POINTS
        axes.plot(x, runs[..., 0].T, color=colour, linewidth=0.6, alpha=0.35)
        axes.plot(x, runs[..., 0].mean(0), color=colour, label=f"{name}, estimated (thin: each seed)")
        axes.plot(x, runs[..., 1].mean(0), ".--", color=colour, label=f"{name}, true")
        estimated, true = runs[:, -_POINTS // 3 :].mean((0, 1))
        rows += [(f"{name}, estimated value", estimated, ""), (f"{name}, true value", true, "")]
        rows += [(f"{name}, overestimation", estimated - true, theirs)]
    axes.set(xlabel="step", ylabel="value of the states that the policy visits")
    axes.legend()
    method = (
        "CDQ is clipped double Q-learning: DDPG with TD3's twin critics, and without its other two changes.\n"
        f"Hopper-v5, 64×64 networks, the last third of {steps:,} steps, on seeds 1 to {len(runs)}.\n"
        "The paper trains for a million steps and takes its states from the replay buffer, "
        "so compare only the pattern."
    )
    return Result(figure, rows, method)
