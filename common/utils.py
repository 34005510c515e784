"""A run as a short script: the plain steps, and saving and drawing their results."""

from .runner.folder.rewards import make_dir, save_results
from .runner.plots.curves import plot_losses, plot_rewards
from .runner.plots.smoothing import moving_average
from .runner.runs.steps import evaluate, make_agent, make_config, make_env, train
from .runner.training.agent import load_agent, save_agent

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
