"""The optima of the benchmark's tasks, against closed forms."""

import numpy as np
from pytest import approx
from scipy.linalg import solve_discrete_are

from benchmarks.tasks import HALVES
from benchmarks.tasks.continuous import Cart
from benchmarks.tasks.discrete import Sale
from benchmarks.tasks.task import best_policy


def test_the_carts_best_policy_is_the_linear_quadratic_regulator():
    moves, pushes, costs, effort = (
        np.array([[1, 0.1], [0, 1]]),
        np.array([[0], [0.1]]),
        np.diag([1, 0.05]),
        0.005,
    )
    values = solve_discrete_are(moves, pushes, costs, effort)
    gain = np.linalg.solve(effort + pushes.T @ values @ pushes, pushes.T @ values @ moves)
    act = best_policy(Cart())
    for place, speed in ((400, 0), (550, 100), (600, -200)):  # The planner's actions are 100 apart.
        assert act(np.array([place, speed])) == approx(-gain @ [place - 500, speed], abs=150)


def test_a_house_is_sold_on_the_last_day_but_one_above_the_mean_offer():
    act = best_policy(Sale())
    assert [act(np.array([offer, 2])) for offer in (245_000, 255_000)] == [0, 1]


def test_each_task_has_a_distribution_of_noise_and_is_in_one_half():
    tasks = [task for half in HALVES.values() for task in half]
    assert len(set(tasks)) == 12
    assert [sum(task.noise.values()) for task in tasks] == approx([1] * 12)
