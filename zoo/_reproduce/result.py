"""What the figures share."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from algos.policy_iteration.agent import evaluate_policy
from common.dynamics import Dynamics, read_dynamics
from common.runner import (
    COLOURS,
    EpisodeRow,
    Picture,
    make_agent,
    make_config,
    make_env,
    make_trainer,
    new_figure,
    table_lines,
    train,
)

ZHANG = "Rough values are read off Shangtong Zhang's redrawing."


@dataclass(frozen=True)
class Result:
    figure: Picture
    rows: list[tuple[str, Any, str]]  # A label, our number, and the source's number.
    method: str
    digits: int = 3  # Of our numbers.

    @property
    def text(self) -> str:
        cells = [
            ("", "ours", "the source"),
            *((what, f"{ours:.{self.digits}g}", theirs) for what, ours, theirs in self.rows),
        ]
        lines = table_lines(cells, "<><")
        return "\n".join([*lines, "", *(textwrap.fill(line, 110) for line in self.method.splitlines())])


def counted(count: float, what: str) -> Iterable[int]:
    """1 to `count`, with a progress bar in a terminal."""
    return tqdm(range(1, math.ceil(count) + 1), desc=what, leave=False, disable=None)


def finished_episodes(
    algo: str, until: Callable[[EpisodeRow], bool] | None = None, **settings: Any
) -> tuple[Any, np.ndarray]:
    """The trained agent, and a row for each episode: its number, last step, return, length and seconds.

    With `until`, training stops after an episode of which that is true.
    """
    config = make_config(algo, eval_every=0, **settings)
    episodes: list[EpisodeRow] = []

    def collect(finished: list[EpisodeRow]) -> None:
        episodes.extend(finished)
        if until and any(map(until, finished)):
            raise StopIteration

    with (
        make_env(config) as env,
        closing(make_trainer(config, env, make_agent(config, env))) as trainer,
        suppress(StopIteration),
    ):
        trainer.train(collect)
    return trainer.agent, np.array(episodes)


def trained(algo: str, **settings: Any) -> tuple[Any, list[float]]:
    """The agent and its training rewards, without the evaluations and records of a whole run."""
    config = make_config(algo, **settings)
    with closing(make_env(config)) as env:
        agent = make_agent(config, env)
        return agent, train(config, env, agent)[0]


def panels(count: int) -> tuple[Picture, list[Any]]:
    """A figure with that many axes side by side."""
    figure = new_figure(7.5 if count == 1 else 10, 4.4)
    row = list(figure.subplots(1, count, squeeze=False)[0])
    for axes in row:
        axes.set_prop_cycle(color=COLOURS)
    return figure, row


def model_of(name: str, **arguments: Any) -> Dynamics:
    with closing(make_env(make_config("policy_iteration", env=name, env_args=arguments))) as env:
        env.reset()
        return read_dynamics(env)


def exact_values(dynamics: Dynamics, probabilities: Sequence[float], gamma: float) -> np.ndarray:
    """Of the policy that has those probabilities in every state."""
    states = dynamics.shape[0]
    policy = np.tile(probabilities, (states, 1))
    return evaluate_policy(dynamics, policy, np.zeros(states), gamma, 1e-9, 100_000)[0]
