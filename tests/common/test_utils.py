"""`common.utils`, as scripts call it."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytest import approx

from common import utils
from common.utils import make_dir, moving_average, plot_losses, plot_rewards, save_results
from tests.helpers import quick, run_process, small

REWARDS = [0, 10, 10]


def test_moving_average():
    assert moving_average(REWARDS) == approx([0, 1, 1.9])
    assert moving_average([7]).tolist() == [7]
    assert len(moving_average([])) == 0


def test_make_dir_and_save_results():
    make_dir("a/b/", Path("c"), "a/b")
    save_results(REWARDS, [1, 2, 3], tag="eval", path="a/b/")
    assert Path("c").is_dir()
    assert np.load("a/b/eval_rewards.npy").tolist() == REWARDS
    assert np.load("a/b/eval_ma_rewards.npy").tolist() == [1, 2, 3]


@pytest.mark.parametrize("path", ["out", "out/", Path("out")])
def test_the_four_ways_to_call_plot_rewards(path):
    ma = moving_average(REWARDS)
    plot_cfg = SimpleNamespace(env_name="Maze", algo="DQN", save=True, result_path=path)
    figures = [
        plot_rewards(REWARDS, ma, tag="a", env="Maze", algo="DQN", save=True, path=path),
        plot_rewards(REWARDS, ma, "b", path),
        plot_rewards(REWARDS, ma, plot_cfg, tag="c"),
        plot_rewards({"td3": REWARDS, "td3, smoothed": ma}, tag="d", path=path),
    ]
    assert sorted(file.name for file in Path("out").iterdir()) == [
        f"{tag}_rewards_curve.png" for tag in "abcd"
    ]
    for figure in figures:
        assert [line.get_ydata().tolist() for line in figure.axes[0].lines] == [REWARDS, ma.tolist()]
    assert figures[2].axes[0].get_title() == "c of DQN on Maze"


def test_the_fourth_argument_may_be_the_environment():
    assert (
        plot_rewards([1], [1], "train", "Maze", "DQN", False).axes[0].get_title() == "Training of DQN on Maze"
    )
    assert not list(Path().iterdir())
    assert plot_rewards([1], [1], "train", "CartPole-v1").axes[0].get_title() == "Training on CartPole-v1"
    assert Path("train_rewards_curve.png").exists()
    plot_rewards([1], [1], "train", "outputs/CartPole-v1")
    assert Path("outputs/CartPole-v1/train_rewards_curve.png").exists()


def test_one_episode_is_a_visible_point_and_text_stays_text():
    figure = plot_rewards({r"_$\bad$": [1], "none": []}, algo=r"$\worse$")
    assert figure.axes[0].lines[0].get_marker() == "o"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [r"_$\bad$", "none"]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_plot_losses_takes_tensors():
    figure = plot_losses([torch.tensor(2.0, requires_grad=True), 1.0], algo="dqn", path="out/")
    assert figure.axes[0].lines[0].get_ydata().tolist() == [2, 1]
    assert Path("out/losses_curve.png").exists()


def test_plotting_leaves_a_notebooks_backend_and_style_alone():
    script = """
import matplotlib
matplotlib.use("svg")
before = dict(matplotlib.rcParams)
from common.utils import plot_rewards
plot_rewards([1, 2], [1, 2])
import matplotlib.pyplot as plt
assert dict(matplotlib.rcParams) == before and not plt.get_fignums()
"""
    assert run_process(sys.executable, "-c", script).returncode == 0


@pytest.mark.parametrize("algo", ["q_learning", "dqn", "ppo"])
def test_the_plain_steps_give_the_runners_result(algo):
    config = utils.make_config(algo, **small(algo))
    env = utils.make_env(config)
    agent = utils.make_agent(config, env)
    rewards, ma_rewards = utils.train(config, env, agent)
    assert not list(Path().iterdir())
    utils.save_agent(agent, "models/")
    loaded = utils.make_agent(config, env)
    utils.load_agent(loaded, Path("models"))
    run = quick(algo)
    assert (rewards, ma_rewards) == (run.rewards.tolist(), moving_average(run.rewards).tolist())
    assert np.mean(utils.evaluate(config, env, loaded)[0]) == run.summary["eval_mean"]


def test_a_config_and_an_agent_may_be_imported_by_name():
    from algos.sarsa.agent import Agent
    from algos.sarsa.config import Config

    config = Config(steps=None, episodes=4)
    env = utils.make_env(config)
    assert len(utils.train(config, env, Agent(config, env, np.random.default_rng(0)))[0]) == 4
