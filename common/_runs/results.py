"""The reward arrays and the pictures of a finished run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._folder.run_folder import RunFolder
from .._loading.environment import split_name
from .._messages import warn
from .._plots.smoothing import moving_average
from .run import Run


def write_results(
    folder: RunFolder,
    run: Run,
    eval_rewards: np.ndarray,
    metrics: list[dict[str, float]],
) -> None:
    from .._plots.curves import plot_metrics, plot_rewards, save_results
    from .._plots.diagnostics import plot_diagnostics, without_diagnostics
    from .._plots.policy import plot_policy

    algo, env, path = run.config.label or run.summary["algo"], split_name(run.config.env)[1], folder.results
    for tag, rewards in (("train", run.rewards), ("eval", eval_rewards)):
        smoothed = moving_average(rewards)
        save_results(rewards, smoothed, tag, path)
        _draw(plot_rewards, rewards, smoothed, tag, env, algo, True, path)
    _draw(plot_metrics, without_diagnostics(metrics), algo, path)
    _draw(plot_diagnostics, metrics, f"{algo} on {env}", path)
    _draw(plot_policy, run._env, run.agent, f"{algo} on {env}", path)


def _draw(plot: Callable[..., object], *arguments: Any) -> None:
    try:
        plot(*arguments)
    except Exception as error:  # A failed picture must not end the run.
        warn(
            f"A picture could not be drawn ({plot.__name__}): {error!r}. The model and the numbers are saved."
        )
