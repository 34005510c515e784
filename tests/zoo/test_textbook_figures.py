"""The figures of Sutton and Barto. Exact values are computed from the book's set-ups; the others are read off
Shangtong Zhang's redrawings, or come from a separate simulation, and have a margin for sampling error."""

import re
from itertools import islice

import numpy as np
import pytest
from pytest import approx

from tests.blackjack import value
from tests.helpers import ROOT, in_verify
from zoo._reproduce import FIGURES, make
from zoo._reproduce.importance_sampling import BLACKJACK_VALUE, HIT, STICK
from zoo._reproduce.random_walk import n_step_td, offline_lambda_return, td_lambda, walk_model, walks

from .test_reproduce import numbers


@pytest.mark.parametrize(
    ("name", "exact", "rounding"),
    [
        ("gridworld", [3.3090, 8.7893, 4.4276, 5.3224, 1.4922], 5e-5),
        ("optimal-gridworld", [21.9775, 24.4194, 21.9775, 19.4194, 17.4775], 5e-5),
        ("car-rental", [4, 5, -4, 421.41, 574.95, 636.99], 5e-3),
        ("gambler", [0.00207, 0.16, 0.4, 0.64, 0.9643], 5e-5),
        ("baird", [114.43, 6.85, 335.00], 5e-3),
        ("short-corridor", [2 - 2**0.5, -6 - 4 * 2**0.5, -2.1 / 0.0475, -3.9 / 0.0475], 5e-4),
    ],
)
def test_an_exact_figure(name, exact, rounding):
    assert numbers(name, 1)[: len(exact)] == approx(exact, abs=rounding)


def near(centre, margin):
    return centre - margin, centre + margin


ANY = -np.inf, np.inf
LIMITS = [-0.83, -0.65, -0.47, -0.28, -0.09, 0.09, 0.28, 0.47, 0.65, 0.83]
# The range of each printed number.
SAMPLED = {
    "testbed": [*(near(each, 0.05) for each in (1.04, 1.32, 1.38)), near(36, 4), near(60, 4), near(80, 4)],
    "optimism": [near(85, 4), near(76, 4), near(42, 8)],
    "ucb": [near(1.51, 0.05), near(1.38, 0.05), near(1.13, 0.1), near(0.9, 0.1)],
    "gradient-bandit": [near(each, 4) for each in (83, 71, 49, 29)],
    "importance-sampling": [(5, np.inf), near(0.5, 0.15), (0, 0.05), (0, 0.05)],
    "infinite-variance": [(0.5, 0.95), ANY, near(1, 1e-9), near(1, 1e-9)],
    "random-walk": [*(near(e, 0.01) for e in (0.035, 0.05, 0.07)), *[(0.07, 0.12)] * 4, near(0.236, 5e-4)],
    "windy": [near(160, 10), (15, 15), ANY, ANY, ANY, near(17, 0.5)],
    "n-step": [near(0.27, 0.015), (4, 4), (0.3, 0.4), near(0.35, 0.015), near(0.3**0.5, 1e-6)],
    "dyna-maze": [near(25, 5), near(5, 1), near(3, 1)],
    "blocking-maze": [near(130, 15), ANY, near(75, 20), ANY],
    "shortcut-maze": [near(365, 20), ANY, near(300, 30), ANY],
    "state-aggregation": [*(near(each, 0.03) for each in LIMITS), near(-0.922, 5e-4), near(1.37, 0.02)],
    "mountain-car": [
        each for mid, end in ((200, 135), (165, 130), (140, 120))
        for each in ((1000, np.inf), near(mid, 20), near(end, 15))
    ],
    "td-lambda": [near(0.26, 0.015), (0.8, 0.8), near(0.3, 0.06), near(0.35, 0.015), (0.55, np.inf)],
    "true-online": [near(0.255, 0.015), (0.8, 0.8), near(0.4, 0.06), near(0.36, 0.02), (0.255, 0.28)],
    "reinforce": [(-60, -20), near(-11.6, 1.5), near(-11.6, 1.5), near(-11.6, 1)],
}  # fmt: skip


@pytest.mark.verify
@pytest.mark.parametrize("name", SAMPLED)
def test_a_sampled_figure_at_full_size(name):
    for (what, ours, _), (low, high) in zip(make(name).rows, SAMPLED[name], strict=True):
        assert low <= ours <= high, what


@pytest.mark.parametrize(
    ("name", "effort", "lower", "higher"),
    [
        ("testbed", 0.05, 3, 5),  # Greedy play finds the best arm less often.
        ("optimism", 0.05, 2, 0),
        ("ucb", 0.05, 1, 0),
        ("gradient-bandit", 0.03, 3, 0),
        ("importance-sampling", 0.02, 3, 1),
        ("infinite-variance", 0.001, 0, 2),
        ("random-walk", 0.05, 0, 3),  # TD beats Monte Carlo.
        ("windy", 0.01, 5, 4),
        ("n-step", 0.01, 0, 3),
        ("dyna-maze", 0.03, 2, 0),
        ("blocking-maze", 0.02, 1, 0),
        ("state-aggregation", 0.02, 2, 7),
        in_verify("mountain-car", 0.003, 7, 1),  # The larger step size learns sooner.
        ("td-lambda", 0.02, 0, 3),
        ("true-online", 0.02, 0, 3),
        ("reinforce", 0.05, 0, 2),  # The baseline learns sooner.
    ],
)
def test_a_small_version_shows_the_figures_point(name, effort, lower, higher):
    found = numbers(name, effort)
    assert len(found) == len(SAMPLED[name]) and found[lower] < found[higher]


def test_the_blackjack_states_value_is_exact():
    assert value(3, True, 2, lambda state: STICK if state[0] >= 20 else HIT) == approx(
        BLACKJACK_VALUE, abs=1e-6
    )


def test_the_walks_follow_the_model():
    episodes = list(islice(walks(walk_model(left_reward=-1)), 3000))
    assert np.mean([len(rewards) for _, rewards in episodes]) == approx(3 * 3, abs=0.4)
    for states, rewards in episodes:
        assert states[0] == 3 and set(abs(np.diff(states))) == {1}
        assert rewards == [0] * (len(rewards) - 1) + [{0: -1, 6: 1}[states[-1]]]


def test_the_prediction_methods_meet_at_their_extremes():
    def after(learn, *arguments, **options):
        values = np.linspace(-1, 2, 7)[:, None]
        for walk in islice(walks(walk_model()), 5):
            learn(values, walk, *arguments, 0.3, **options)
        return values

    assert after(td_lambda, 0) == approx(after(n_step_td, 1))
    assert after(td_lambda, 0, true_online=True) == approx(after(n_step_td, 1))
    assert after(td_lambda, 1, true_online=True) == approx(after(n_step_td, 1000))
    assert after(offline_lambda_return, 1) == approx(after(n_step_td, 1000))


def test_the_manual_links_every_figure():
    page = (ROOT / "docs" / "textbook.md").read_text()
    assert set(re.findall(r"figures/([\w-]+)\.png", page)) == set(FIGURES)
