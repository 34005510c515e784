"""What the notebooks share: showing source, training over seeds, and drawing a grid."""

import inspect
import io
import subprocess
import sys
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Image, Markdown, display

import zoo
from common.runner import read_group

REFERENCE = Path(__file__).resolve().parents[1] / "outputs" / "reference"
_MAP = {"#": (70, 70, 78), "C": (120, 60, 20), "F": (0, 158, 115), "S": (86, 180, 233)}

warnings.filterwarnings("ignore", "IProgress not found")  # From importing transformers.
plt.style.use("tableau-colorblind10")
plt.rcParams.update(
    {"figure.dpi": 80, "figure.figsize": (7.5, 3.6), "figure.constrained_layout.use": True, "font.size": 11}
)


def show(*functions: Callable[..., Any]) -> None:
    """The real source of functions or classes."""
    sources = [textwrap.dedent(inspect.getsource(function)) for function in functions]
    display(Markdown("```python\n" + "\n\n".join(sources) + "```"))


def train_seeds(algo: str, seeds: int, first_seed: int = 1, **settings: Any) -> list[zoo.Run]:
    """A run on each seed, kept in memory. By default each is evaluated only at the end."""
    settings = {"eval_every": 0, "save": False, "quiet": True} | settings
    return [zoo.train(algo, seed=seed, **settings) for seed in range(first_seed, first_seed + seeds)]


def command(line: str) -> None:
    """Runs a `zoo …` command as a terminal would, and prints what it says."""
    words = [sys.executable, "-X", "utf8", "-m", *line.split()]
    result = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    print(result.stdout, end="")


def compare(runs: Any, **options: Any) -> None:
    """The table and the picture of `zoo compare`."""
    comparison = zoo.compare(runs, **options)
    print(comparison.text)
    picture = io.BytesIO()
    comparison.figure.savefig(picture, dpi=80)
    display(Image(picture.getvalue()))


def reference_results(folder: Path) -> list[dict[str, Any]]:
    """The summary of each seed in a group of reference runs. In navigation it also has "test_rooms"."""
    return [run.summary | run.further for run in read_group(folder)]


def play(env: Any, run: zoo.Run, seed: int = 0) -> tuple[list[Any], list[float]]:
    """One episode without exploration: returns all its observations, and its rewards."""
    run.reset()
    observations, rewards, done = [env.reset(seed=seed)[0]], [], False
    while not done:
        observation, reward, terminated, truncated, _ = env.step(run.act(observations[-1]))
        observations.append(observation)
        rewards.append(float(reward))
        done = terminated or truncated
    return observations, rewards


def draw_grid(axes: Any, env: Any, title: str, values: dict[int, float] | None = None, **colours: Any) -> Any:
    """A grid's map, shaded by the given states' values. Returns the shading, for a colorbar."""
    grid = env.unwrapped
    axes.imshow([[_MAP.get(mark, (240, 240, 240)) for mark in row] for row in grid.layout])
    shades = np.full((len(grid.layout), len(grid.layout[0])), np.nan)
    for state, value in (values or {}).items():
        shades[grid.cell(state)] = value
    axes.set(title=title, xticks=[], yticks=[])
    return axes.imshow(shades, **{"cmap": "YlGnBu", "alpha": 0.7} | colours)


def draw_arrows(axes: Any, env: Any, actions: dict[int, int]) -> None:
    """For the grids whose actions are up, right, down and left."""
    for state, action in actions.items():
        row, column = env.unwrapped.cell(state)
        axes.text(column, row, "↑→↓←"[action], ha="center", va="center")


def draw_path(axes: Any, env: Any, states: Sequence[int]) -> None:
    rows, columns = np.transpose([env.unwrapped.cell(state) for state in states])
    axes.plot(columns, rows, ".-", color="#D55E00", linewidth=1.5)
