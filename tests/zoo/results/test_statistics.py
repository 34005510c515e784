import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from common.runner.plots.smoothing import learning_curve, smooth
from zoo._results.statistics import difference_interval, interval, iqm

numbers = st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=80).map(np.array)


def trimmed(values, axis):
    return stats.trim_mean(values, 0.25, axis)


def scipy_interval(samples, statistic):
    result = stats.bootstrap(samples, statistic, method="percentile", n_resamples=20_000, rng=0)
    return np.array(result.confidence_interval)


@given(numbers)
def test_iqm_is_scipys(values):
    assert iqm(values) == approx(trimmed(values, 0), abs=1e-9)


@pytest.mark.parametrize("count", [5, 10, 23])
def test_the_intervals_are_scipys(count):
    rng = np.random.default_rng(count)
    curves, other = rng.exponential(size=(count, 3)), rng.normal(size=7)
    assert interval(curves) == approx(scipy_interval((curves,), trimmed), abs=0.06)
    exact = scipy_interval((curves[:, 0], other), lambda a, b, axis: trimmed(a, axis) - trimmed(b, axis))
    assert difference_interval(curves[:, 0], other) == approx(exact, abs=0.06)


@pytest.mark.parametrize(("seeds", "stated"), [(3, 0.75), (5, 0.89), (10, 0.94)])
def test_the_interval_covers_as_often_as_the_docs_say(seeds, stated):
    low, high = interval(np.random.default_rng(0).normal(size=(seeds, 3000)))
    assert np.mean((low < 0) & (high > 0)) == approx(stated, abs=0.025)


def test_equal_scores_give_no_rounding_error_to_tell_apart():
    assert difference_interval(np.full(7, 0.1), np.full(10, 0.1)).tolist() == [0, 0]


@given(numbers, st.sampled_from([None, 1, 7]))
def test_smoothing_never_looks_ahead(rewards, window):
    steps, half = np.arange(1, len(rewards) + 1) ** 2, len(rewards) // 2
    smoothed = smooth(rewards, steps, window)
    assert len(smoothed) == len(rewards)
    assert smooth(rewards[:half], steps[:half], window).tolist() == smoothed[:half].tolist()
    assert smooth(np.full(len(rewards), 7.0), steps, window) == approx(7)


def test_smoothing_by_hand():
    assert smooth(np.array([2.0, 4.0, 12.0]), np.arange(3), window=2).tolist() == [2, 3, 8]
    episodes = np.arange(1.0, 101)
    assert smooth(episodes, episodes)[[9, 99]].tolist() == [8, 95.5]  # The last five; the last tenth.


def test_parallel_episodes_that_end_together_make_one_point():
    steps = np.array([797, 798, 799, 800, 1597, 1598, 1599, 1600])
    points, values = learning_curve(np.arange(8.0), steps, n_envs=4)
    assert (points.tolist(), values.tolist()) == ([3, 7], [1.5, 5])  # The first four, and the last five.


def test_one_lucky_episode_at_the_start_makes_no_spike():
    rewards = np.eye(1, 3000)[0]
    points, values = learning_curve(rewards, np.arange(1.0, 3001))
    assert (points[0], points[-1], values.max()) == (49, 2999, 1 / 50)


def test_a_window_takes_in_all_parallel_episodes_that_end_together():
    points, values = learning_curve(np.array([0.0, 4, 10, 20]), np.array([9, 10, 19, 20]), n_envs=2, window=1)
    assert (points.tolist(), values.tolist()) == ([1, 3], [2, 15])
