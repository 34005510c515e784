"""A run as a short script: the plain steps, and saving and drawing their results."""

from ._folder.rewards import make_dir, save_results
from ._plots.curves import plot_losses, plot_rewards
from ._plots.smoothing import moving_average
from ._runs.steps import evaluate, make_config, make_env, train
from ._training.agent import load_agent, make_agent, save_agent

__all__ = [
    "evaluate",
    "load_agent",
    "make_agent",
    "make_config",
    "make_dir",
    "make_env",
    "moving_average",
    "plot_losses",
    "plot_rewards",
    "save_agent",
    "save_results",
    "train",
]
