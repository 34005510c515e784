"""A run as a short script: the plain steps, and saving and drawing their results."""

from ._agent import load_agent, make_agent, save_agent
from ._curves import moving_average
from ._plots import make_dir, plot_losses, plot_rewards, save_results
from ._steps import evaluate, make_config, make_env, train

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
