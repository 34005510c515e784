"""The support of C51 and Rainbow fits the task. Expected values are worked out by hand."""

import warnings
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import pytest
import torch
from pytest import approx
from torch import nn

import zoo
from common import utils
from common.errors import ZooWarning
from common.support import Support, move_logits
from tests.helpers import outcome, quick, small, thorough

pytestmark = pytest.mark.filterwarnings("ignore:.*no time limit")
FITTED = {"v_min": None, "v_max": None, "n_atoms": 51}


class Prizes(gym.Env):
    """A safe 90, or an even chance of 0 and 400. All are multiplied by `unit`."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, unit=1.0):
        self.unit = unit

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.unit * (400 * self.np_random.integers(2) if action else 90), True, False, {}


class Wage(Prizes):
    """Action 1 pays 50 and goes on. Action 0 ends the episode."""

    def step(self, action):
        return 0, 50.0 * action, not action, False, {}


class Head(nn.Linear):
    def output_layers(self):
        return [self]


def support_after(rewards, gamma=1.0, ended=True, value=0.0, v_min=None, v_max=None):
    config = SimpleNamespace(v_min=v_min, v_max=v_max, n_atoms=11, gamma=gamma, learning_starts=0)
    support = Support(config, Head(1, 11), Head(1, 11))
    for number, reward in enumerate(rewards, 1):
        done = ended is not None and number == len(rewards)
        support.fit(reward, done and ended, done, lambda: value)
    return support.atoms[[0, -1]].tolist()


@pytest.mark.parametrize(
    ("rewards", "settings", "extremes"),
    [
        ([1e9], {}, (0, 1e9)),
        ([1e-6], {}, (0, 1e-6)),
        ([-3] * 200, {}, (-600, 0)),
        ([-3] * 200, {"gamma": 0.5}, (-6, 0)),
        ([0] * 2500 + [7], {"gamma": 0.99}, (0, 7)),  # Not 7/(1 − γ), which would waste most atoms.
        ([80, -50], {}, (-50, 30)),  # The returns from the second step and from the first.
        ([1, 1], {"gamma": 0.5, "ended": False, "value": 40}, (0, 21)),  # It goes on past the time limit.
        ([1] * 1000, {"ended": None}, (0, 1000)),  # The episode is not over.
    ],
)
def test_each_end_lies_a_quarter_to_a_half_beyond_the_returns(rewards, settings, extremes):
    assert support_after(rewards, **settings) == approx([1.38 * each for each in extremes], rel=0.1, abs=1e-9)


def test_an_end_that_is_given_stays():
    assert support_after([40], v_min=0) == approx([0, 60])
    assert support_after([-40], v_max=5) == approx([-60, 5])
    assert support_after([50], v_min=10) == approx([10, 70])
    with warnings.catch_warnings(action="error"):
        assert support_after([1] * 3000, gamma=0.99, v_min=0, v_max=100) == [0, 100]
        assert support_after([1.5], ended=False, value=1, v_min=0, v_max=2) == [0, 2]  # An untrained value.
    with pytest.warns(ZooWarning, match="return of 3.4 lies beyond --v-max 2"):
        support_after([1.5], ended=False, value=1.9, v_min=0, v_max=2)


@pytest.mark.parametrize(("unit", "end"), [(1, "400 lies beyond --v-max 100"), (-1, "beyond --v-min -100")])
def test_a_return_beyond_a_given_end_is_reported_once(unit, end):
    with pytest.warns(ZooWarning) as caught:
        run = quick("c51", partial(Prizes, unit), v_min=-100, v_max=100)
    assert sum(end in str(each.message) for each in caught) == 1
    assert run.agent.support.returns[[0, -1]].tolist() == [-100, 100]


@pytest.mark.parametrize("count", [50, 51])
@pytest.mark.parametrize("ratio", [1.2, 2, 7, 30, 1e9])
def test_wider_atoms_keep_the_means(ratio, count):
    old, layer = torch.linspace(-1, 1, count), nn.Linear(3, 2 * count)
    means = torch.tensor([[-0.7, 0.0, 0.3], [0.75, 0.1, -0.2]])  # Of two actions, in three one-hot states.
    with torch.no_grad():
        layer.weight.copy_((-((old[:, None] - means[:, None]) / 0.1).square() / 2).flatten(0, 1))
        layer.bias.zero_()
    new = ratio * old
    move_logits(layer, old, new)
    found = layer(torch.eye(3)).view(3, 2, count).softmax(-1) @ new
    assert (found - means.T).abs().max() <= 0.55 * (new[1] - new[0])  # The nearest atom is half a gap away.


@pytest.mark.parametrize(
    ("algo", "unit"),
    [("c51", 1), ("c51", -1e-5), ("rainbow", 1e4), pytest.param("rainbow", -1, marks=pytest.mark.verify)],
)
def test_it_takes_the_better_prize_in_any_unit(algo, unit):
    run = thorough(algo, partial(Prizes, unit), steps=600, **FITTED)
    assert run.action_values(0) / unit == approx([90, 200], rel=0.2)
    assert run.act(0) == (unit > 0)


def test_it_covers_a_value_that_was_never_played():
    """Episodes of two steps earn at most 95. Always working is worth 50/(1 − 0.9)."""
    run = thorough("c51", Wage, gamma=0.9, n_step=1, max_episode_steps=2, steps=1500, **FITTED)
    assert run.action_values(0) == approx([0, 500], abs=30)


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
def test_a_large_reward_that_comes_late_leaves_the_values_as_they_were(algo):
    config = utils.make_config(
        algo,
        env=f"{__file__}:Prizes",
        normalize_returns=False,
        **small(algo, steps=400, lr=0.02, eval_every=0),
    )
    env = utils.make_env(config)
    agent, state = utils.make_agent(config, env), env.reset()[0]
    utils.train(config, env, agent)
    before = agent.action_values(state)
    agent.remember(state, 0, 10_000.0, state, True, True)
    assert agent.support.returns[-1] == approx(15_000)
    assert agent.action_values(state) == approx(before, abs=300)  # One gap between atoms.


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
def test_it_is_stored_with_the_model_and_resumes_exactly(cli, algo):
    settings = {"lr_decay": 0, "epsilon_end": 1, "eval_every": 0, "learning_starts": 10}
    settings |= {"max_episode_steps": 2, "n_step": 1, "lr": 0.02, "train_every": 2, "target_every": 4}
    settings |= {"weight_exponent": 1} if algo == "rainbow" else {}
    env = f"{__file__}:Wage"
    first = quick(algo, env, out="run", steps=40, **settings)
    whole = quick(algo, env, out="whole", steps=150, **settings)
    assert whole.agent.support.returns[-1] > first.agent.support.returns[-1] > 100
    assert cli("resume", "run", "--env", env, "--steps", 150).status == 0
    assert all(outcome("run")[part] == outcome("whole")[part] for part in ("model", "agent"))
    assert zoo.load("run", env=env).agent.support.returns.equal(whole.agent.support.returns)


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
def test_a_preset_fixes_the_support_only_where_its_returns_are_known(algo):
    def ends(env):
        config = utils.make_config(algo, env=env)
        return config.v_min, config.v_max

    assert ends("MinAtar/Breakout-v1") == (0, 20)
    assert ends("MinAtar/Seaquest-v1") == ends("MiniGrid-Dynamic-Obstacles-5x5-v0") == (None, None)
