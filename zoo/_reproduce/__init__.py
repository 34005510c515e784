"""`zoo reproduce`: redraws a published figure with our agents, and prints our numbers beside the source's."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from common._messages import did_you_mean
from common.errors import UsageError

if TYPE_CHECKING:
    from .result import Result

# Each has a module here, whose `run(effort)` makes it. An effort below 1 means fewer seeds and steps.
FIGURES = {
    "cliff": "Sutton and Barto, example 6.6: SARSA against Q-learning on the cliff",
    "maximization-bias": "Sutton and Barto, figure 6.5: Q-learning against double Q-learning",
    "blackjack": "Sutton and Barto, figure 5.2: the best policy, by Monte Carlo with exploring starts",
    "racetrack": "Sutton and Barto, exercise 5.12: Monte Carlo's paths on the racetrack",
    "chain": "Kulkarni et al. (2016), section 4.1: hierarchical against flat Q-learning",
    "overestimation": (
        "Fujimoto et al. (2018), figure 1: overestimation in DDPG and clipped double Q-learning"
    ),
}


def make(name: str, effort: float = 1.0) -> "Result":
    from common._plots.figures import style

    with style():
        result = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").run(effort)
        result.figure.suptitle(FIGURES[name], fontsize=11)
    return result


def reproduce(name: str | None, out: Path) -> None:
    if name is None:
        print(*(f"{key:<19}{text}" for key, text in FIGURES.items()), sep="\n")
        return
    if name not in FIGURES:
        raise UsageError(f"There is no figure {name}. {did_you_mean(name, FIGURES)}")
    if not (place := next(each for each in (out, *out.parents) if each.exists())).is_dir():
        raise UsageError(f"--out must name a folder, and {place} is a file.")
    print(FIGURES[name], flush=True)
    result = make(name)
    print(f"\n{result.text}")  # First, so that a failure to write does not lose the numbers.
    try:
        out.mkdir(parents=True, exist_ok=True)
        result.figure.savefig(out / f"{name}.png")
        (out / f"{name}.txt").write_text(f"{FIGURES[name]}\n\n{result.text}\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write into {out}: {error.strerror}.") from None
    print(f"\nPicture: {out / name}.png")
