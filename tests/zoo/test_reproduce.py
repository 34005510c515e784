"""`zoo reproduce`, at a fraction of each figure's size."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx

from algos.double_q_learning.agent import value_of_best
from common.runner.folder.reference import REFERENCE
from common.utils import make_agent, make_config, make_env
from envs.maximization_bias import A, B
from envs.racetrack import Racetrack
from tests.blackjack import action_values
from tests.helpers import quick
from tests.user_envs import Forever
from zoo import _reproduce
from zoo._reproduce import FIGURES, make
from zoo._reproduce.blackjack import BOOK_HITS, SHOWN, SUMS, ExploringStarts
from zoo._reproduce.blind_cliffwalk import memory
from zoo._reproduce.overestimation import _METHODS, measure
from zoo._reproduce.racetrack import drive, finishes
from zoo._reproduce.rainbow import _PARTS
from zoo._reproduce.sparse_rewards import dive


def numbers(name, effort):
    return [ours for _, ours, _ in make(name, effort).rows]


@pytest.mark.slow
def test_the_cliff_gives_the_books_returns():
    assert numbers("cliff", 0.05) == approx([-25, -50], abs=7)


@pytest.mark.slow
def test_double_q_learning_goes_left_less():
    most, last, double_most, double_last = numbers("maximization-bias", 0.1)
    assert most > 85 and double_most < 70 and double_last < last < 25
    assert value_of_best(np.array([1.0, 2.0]), np.array([9.0, 7.0])) == 7


def test_the_maximization_bias_process():
    env, rewards = gym.make("zoo/MaximizationBias-v0"), []
    for seed in range(4000):
        state, info = env.reset(seed=seed)
        assert (state, info["action_mask"].tolist()) == (A, [1, 1] + [0] * 8)
        assert env.step(0)[:3] == (B, 0, False)
        _, reward, terminated, _, _ = env.step(seed % 10)
        rewards.append(reward)
        assert terminated
    assert (np.mean(rewards), np.std(rewards)) == approx((-0.1, 1), abs=0.05)
    env.reset()
    assert env.step(1)[1:3] == (0, True)


def test_the_books_blackjack_policy_is_the_exact_optimum():
    exact = [
        [[np.argmax(action_values(s - 10 * ace, ace, shown)) for shown in SHOWN] for s in SUMS]
        for ace in (0, 1)
    ]
    assert (exact == BOOK_HITS).all()


def test_exploring_starts_deals_every_state_as_it_says():
    env, seen = ExploringStarts(), set()
    for seed in range(3000):
        seen.add(state := env.reset(seed=seed)[0])
        assert state == env.unwrapped._get_obs()
    assert len(seen) == 200
    assert numbers("blackjack", 0.04)[0] < 40  # Of 200. Always sticking would differ in 98.


@pytest.mark.slow
def test_the_racetrack_figure_drives_what_the_agent_chooses():
    track = Racetrack("small", noise=0)
    planner = quick("value_iteration", "zoo/Racetrack-v0", env_args={"noise": 0})
    for start in track.starts:  # Each step costs 1, so an exact value is minus the path's length.
        path = drive(track, planner.agent, start)
        assert finishes(track, path) and len(path) - 1 == -planner.value(start)
    finished, steps, *_ = numbers("racetrack", 0.03)
    assert finished >= 1 and 5 <= steps <= 10  # Value iteration's best lap takes 5.


def test_the_hierarchy_finds_the_distant_reward():
    hierarchical, flat, _ = numbers("chain", 0.1)
    assert hierarchical > 2 * flat and flat == approx(0.01, abs=0.02)


@pytest.mark.slow
def test_overestimation_is_the_estimate_minus_the_discounted_return():
    config = make_config("td3", gamma=0.5)
    env = make_env(config, lambda: Forever(continuous=True, length=3))
    agent = make_agent(config, env)
    agent.critics.weights[-1].data.zero_(), agent.critics.biases[-1].data.fill_(4)
    # Three steps pay 1 each, so the returns are 1.75, 1.5 and 1.
    assert measure(env, agent, 0) == approx([4, 4.25 / 3])
    ddpg, ddpg_true, ddpg_gap, cdq, cdq_true, cdq_gap = numbers("overestimation", 0.05)
    assert (ddpg_gap, cdq_gap) == approx((ddpg - ddpg_true, cdq - cdq_true))
    assert ddpg > cdq


def test_overestimation_compares_the_papers_two_methods():
    on = [[name for name, value in switches.items() if value] for switches, _ in _METHODS.values()]
    assert on == [[], ["twin_critics"]]
    assert FIGURES["overestimation"].title.endswith("DDPG and clipped double Q-learning")
    assert (REFERENCE / "figures/overestimation.txt").read_text().startswith(FIGURES["overestimation"].title)


def test_the_blind_cliffwalk_hides_one_reward_which_priorities_find():
    # Of the 2⁵ sequences of actions, 2⁵⁻ˢ reach state s, and one goes all the way.
    assert len(memory(5)) == 32 + 16 + 8 + 4 + 2
    assert [each for each in memory(5) if each[2]] == [(4, 0, 1, True)]
    result = make("blind-cliffwalk", 0.6)
    uniform, proportional, _ = (ours for _, ours, _ in result.rows)
    assert uniform > 2 * proportional
    assert "1,000" in [label.get_text() for label in result.figure.axes[0].get_yticklabels()]


@pytest.mark.slow
def test_the_ablation_switches_off_each_of_rainbows_parts_once():
    config = make_config("rainbow")
    changes = [change for switches, _ in _PARTS.values() for change in switches.items()]
    assert len(dict(changes)) == 6 and all(getattr(config, name) != off for name, off in changes)
    # These runs end before learning starts. The pole stands for about 22 steps of random play, and for 8 of
    # pushing one way. Without noise, an untrained network's choices replace the random ones as ε falls.
    *noisy, greedy = numbers("rainbow", 0.05)
    assert noisy == approx([22] * 6, abs=10) and 8 <= greedy < min(noisy)


@pytest.mark.slow
def test_bit_flipping_with_five_bits_needs_no_hindsight():
    assert min(numbers("bit-flip", 0.05)) > 50  # Random play solves about a seventh.


def test_a_dive_stops_at_the_treasure_and_counts_its_visits():
    first, visits = dive("ε-greedy DQN", 3, 1, 500)
    assert first > 0 and visits.sum(1).tolist() == [first] * 3 and not np.triu(visits, 1).any()
    assert numbers("deep-sea", 0.009)[2::3] == [0, 0]  # Nine episodes, of which each has the chance 2⁻¹⁴.


def test_the_command(cli, refused, monkeypatch):
    assert [line.split()[0] for line in cli("reproduce").out.splitlines()] == list(FIGURES)
    assert "Did you mean cliff?" in refused("reproduce", "clif")
    assert "Choose windy or maximization-bias" in refused("reproduce", "6.5")
    assert "figure 3.2" in cli("reproduce", "3.2").out
    Path("file").touch()
    assert "file is a file" in refused("reproduce", "cliff", "--out", "file/below")
    monkeypatch.setattr(_reproduce, "make", lambda name: make(name, 0.01))
    assert "about −25" in cli("reproduce", "cliff", "--out", "here").out
    assert {path.name for path in Path("here").iterdir()} == {"cliff.png", "cliff.txt"}
    assert {path.stem for path in (REFERENCE / "figures").glob("*.png")} == set(FIGURES)
