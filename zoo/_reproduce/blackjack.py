"""Sutton and Barto, figure 5.2."""

from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.colors import ListedColormap

from algos.monte_carlo.agent import discounted_returns
from common.runner import COLOURS, make_agent, make_config, make_env, new_figure

from .result import Result, counted

SUMS, SHOWN = np.arange(12, 22), np.arange(1, 11)
# The lowest sum on which the book's policy sticks, against an ace to a ten: with no usable ace, then one.
_STICKS_FROM = np.array([[17, 13, 13, 12, 12, 12, 17, 17, 17, 17], [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]])
BOOK_HITS = SUMS[:, None] < _STICKS_FROM[:, None, :]  # Usable ace, sum, dealer's card.
_CHUNK = 1000


class ExploringStarts(gym.Wrapper):
    """Deals each of the 200 states with the same probability."""

    def __init__(self) -> None:
        super().__init__(gym.make("Blackjack-v1", sab=True).unwrapped)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        game: Any = self.env
        game.np_random = np.random.default_rng(seed)
        ace, total, shown, hidden = game.np_random.integers([0, 12, 1, 1], [2, 22, 11, 14]).tolist()
        game.dealer = [shown, min(hidden, 10)]
        game.player = [1, total - 11] if ace else [10, total - 10] if total < 21 else [10, 9, 2]
        return (total, shown, ace), {}


def run(effort: float) -> Result:
    config = make_config("monte_carlo", env="Blackjack-v1", gamma=1.0, lr=0.0)
    env = make_env(config, ExploringStarts)
    agent, episodes = make_agent(config, env), 0
    for _ in counted(500 * effort, "thousands of episodes"):
        for _ in range(_CHUNK):  # Monte Carlo ES: any first action, and the greedy one from then on.
            state, _ = env.reset()
            action, visits, rewards, terminated = int(agent.rng.integers(2)), [], [], False
            while not terminated:
                visits.append((state, action))
                state, reward, terminated, _, _ = env.step(action)
                rewards.append(reward)
                action = agent.act(state)
            agent.learn(visits, discounted_returns(rewards, config.gamma))
        env.tracker.tally.finished.clear()
        episodes += _CHUNK

    q = agent.q.reshape(32, 11, 2, 2)[12:22, 1:].transpose(2, 0, 1, 3)  # In the order of `BOOK_HITS`.
    hits, figure = q.argmax(3) == 1, new_figure(8.5, 7.6)
    for ace, (left, right) in zip((1, 0), figure.subplots(2, 2), strict=True):
        name, extent = "usable ace" if ace else "no usable ace", (0.5, 10.5, 11.5, 21.5)
        left.imshow(
            hits[ace], ListedColormap(["#f0f0f0", COLOURS[5]]), vmin=0, vmax=1, origin="lower", extent=extent
        )
        row, column = (hits[ace] != BOOK_HITS[ace]).nonzero()
        left.plot(SHOWN[column], SUMS[row], "x", color="black")
        left.set_title(f"{name}: blue hits, grey sticks,\n× differs from the book", fontsize=10)
        image = right.imshow(q[ace].max(2), "RdBu", vmin=-1, vmax=1, origin="lower", extent=extent)
        right.set_title(f"{name}: value", fontsize=10)
        figure.colorbar(image, ax=right, shrink=0.8)
        for axes in (left, right):
            axes.set(xlabel="dealer shows", ylabel="player's sum", yticks=SUMS)
            axes.set_xticks(SHOWN, ["A", *map(str, SHOWN[1:])])
            axes.grid(False)
    rows = [("cells of 200 that differ from the book's policy", float((hits != BOOK_HITS).sum()), "0")]
    return Result(figure, rows, f"Blackjack-v1 with sab=True. {episodes:,} episodes on seed 1.")
