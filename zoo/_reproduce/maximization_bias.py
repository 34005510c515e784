"""Sutton and Barto, figure 6.5."""

import numpy as np

from algos.q_learning.agent import epsilon_greedy
from common.runner import COLOURS, make_agent, make_config, make_env, new_figure
from envs.maximization_bias import LEFT, A

from .result import Result, counted

_EPISODES, _EPSILON, _LR = 300, 0.1, 0.1
# Rough values for the highest and the last share in its plot.
_BOOK = {"q_learning": ("about 95", "about 12"), "double_q_learning": ("about 50", "about 7")}


def lefts(algo: str, seed: int) -> np.ndarray:
    """Whether each episode went left."""
    config = make_config(algo, env="zoo/MaximizationBias-v0", gamma=1.0, seed=seed)
    env, went_left = make_env(config), np.zeros(_EPISODES, bool)
    agent = make_agent(config, env)
    for episode in range(_EPISODES):
        (state, _), terminated = env.reset(), False
        while not terminated:
            action = epsilon_greedy(agent.action_values(state), _EPSILON, agent.rng)
            went_left[episode] |= state == A and action == LEFT
            next_state, reward, terminated, _, _ = env.step(action)
            agent.learn(state, action, reward, next_state, terminated, _LR)
            state = next_state
    return went_left


def run(effort: float) -> Result:
    figure, rows = new_figure(7.5, 4.4), []
    axes = figure.subplots()
    for (algo, (highest, last)), colour in zip(_BOOK.items(), COLOURS, strict=False):
        runs = [lefts(algo, seed) for seed in counted(500 * effort, algo)]
        share = 100 * np.mean(runs, axis=0)
        axes.plot(np.arange(1, _EPISODES + 1), share, color=colour, label=algo)
        rows += [(f"{algo}, % left at most", share.max(), highest)]
        rows += [(f"{algo}, % left at the end", share[-20:].mean(), last)]
    axes.axhline(100 * _EPSILON / 2, color="grey", linestyle="--", label="the best ε-greedy play")
    axes.set(xlabel="episode", ylabel="% of runs that go left", ylim=(0, 100))
    axes.legend()
    method = (
        f"ε = 0.1, α = 0.1 and ten actions in B. Seeds 1 to {len(runs)}; the end is the last 20 episodes."
    )
    return Result(figure, rows, method)
