"""What the figures share."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from common._plots.figures import Picture
from common._runs.steps import make_config, make_env, train
from common._training.agent import make_agent


@dataclass(frozen=True)
class Result:
    figure: Picture
    rows: Sequence[tuple[str, float, str]]  # A label, our number, and the source's number.
    method: str

    @property
    def text(self) -> str:
        cells = [
            ("", "ours", "the source"),
            *((what, f"{ours:.3g}", theirs) for what, ours, theirs in self.rows),
        ]
        first, second = (max(len(row[column]) for row in cells) for column in (0, 1))
        lines = [f"{what:<{first}}  {ours:>{second}}  {theirs}".rstrip() for what, ours, theirs in cells]
        return "\n".join([*lines, "", self.method])


def counted(count: float, what: str) -> Iterable[int]:
    """1 to `count`, with a progress bar in a terminal."""
    return tqdm(range(1, math.ceil(count) + 1), desc=what, leave=False, disable=None)


def trained(algo: str, **settings: Any) -> tuple[Any, list[float]]:
    """The agent and its training rewards, without the evaluations and records of a whole run."""
    config = make_config(algo, **settings)
    with closing(make_env(config)) as env:
        agent = make_agent(config, env)
        return agent, train(config, env, agent)[0]
