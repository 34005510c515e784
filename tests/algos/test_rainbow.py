"""The equations of C51, Rainbow and PQN, by hand."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import chisquare
from torch import tensor

import zoo
from algos.c51 import agent as c51
from algos.pqn.agent import lambda_returns
from algos.rainbow import agent as rainbow
from algos.rainbow.network import NoisyLinear, dueling_q
from algos.rainbow.priorities import SumTree, importance_weights, priority
from tests.helpers import quick, thorough
from tests.user_envs import Coin

ATOMS = tensor([-1.0, 0.0, 1.0, 2.0])
PROBS = tensor([[0.1, 0.2, 0.3, 0.4]])


@pytest.mark.parametrize("folder", [c51, rainbow], ids=["c51", "rainbow"])
@pytest.mark.parametrize(
    ("reward", "gamma", "terminated", "expected"),
    [
        (0.0, 1.0, False, [0.1, 0.2, 0.3, 0.4]),  # Each return lies on an atom, and none may be lost.
        (0.25, 0.5, False, [0.025, 0.075 + 0.15 + 0.075, 0.05 + 0.225 + 0.3, 0.1]),  # −0.25, 0.25, 0.75, 1.25
        (1.0, 1.0, False, [0, 0.1, 0.2, 0.7]),  # 3 is beyond the last atom.
        (-9.0, 0.9, False, [1, 0, 0, 0]),
        (1.3, 0.9, True, [0, 0, 0.7, 0.3]),
    ],
)
def test_the_projection(folder, reward, gamma, terminated, expected):
    returns = folder.td_target(tensor([reward]), ATOMS, tensor([terminated]), tensor([gamma]))
    assert folder.project(returns, PROBS, ATOMS)[0].tolist() == approx(expected, abs=1e-6)


@given(st.lists(st.floats(-3, 4, width=32), min_size=4, max_size=4))
def test_the_projection_keeps_the_total_and_the_clipped_mean(returns):
    projected = c51.project(tensor([returns]), PROBS, ATOMS)[0]
    assert projected.min() >= 0 and projected.sum().item() == approx(1)
    assert (projected @ ATOMS).item() == approx((PROBS[0] @ tensor(returns).clamp(-1, 2)).item(), abs=1e-5)


def test_the_losses():
    target, log_probs = tensor([[0.5, 0.5, 0.0]]), tensor([[0.25, 0.5, 0.25]]).log()
    assert c51.cross_entropy(target, log_probs).item() == approx(1.5 * math.log(2))
    assert rainbow.kl_divergence(target, log_probs).item() == approx(0.5 * math.log(2))


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
@pytest.mark.filterwarnings("ignore:.*no time limit")
def test_it_learns_the_distribution_of_a_coin(algo):
    run = thorough(algo, Coin, v_min=0, v_max=2, n_atoms=3, gamma=1, n_step=1, steps=1500)
    probs = run.agent.network.eval()(tensor([1.0, 0.0])).exp()[run.act(0)]
    assert probs.tolist() == approx([0.25, 0.5, 0.25], abs=0.08)


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
@pytest.mark.parametrize("settings", [{"n_atoms": 1}, {"v_min": 5, "v_max": 5}])
def test_atoms_that_make_no_distribution_are_refused(algo, settings):
    with pytest.raises(zoo.UsageError, match="at least 2 atoms"):
        quick(algo, **settings)


def test_the_dueling_head_centres_each_atom_over_the_actions():
    value, advantages = tensor([[[10.0, 20.0]]]), tensor([[[1.0, 0.0], [3.0, 8.0]]])
    assert dueling_q(value, advantages).tolist() == [[[9, 16], [11, 24]]]


def test_a_noisy_layer():
    layer = NoisyLinear(4, 1, initial_noise=0.5)
    with torch.no_grad():
        layer.weight.fill_(1), layer.bias.fill_(2), layer.noise.copy_(tensor([1, -1, 2, 0, 3]))
    x = tensor([1.0, 2.0, 3.0, 4.0])
    assert layer(x).item() == approx(12 + 0.25 * 3 * (1 - 2 + 6) + 0.25 * 3)  # σ = 0.5/√4
    assert layer.eval()(x).item() == 12


def test_priorities_and_weights():
    assert priority(np.array([-4.0, 9.0, 0.0]), 0.5) == approx([2, 3, 1e-3])
    probs = np.array([0.1, 0.4, 0.025])
    unscaled = (50 * probs) ** -0.6
    assert importance_weights(probs, 0.6) == approx(unscaled / unscaled.max())


@pytest.mark.parametrize("capacity", [1, 5, 8, 37])
def test_the_tree_draws_in_proportion_to_the_priorities(capacity):
    rng, tree = np.random.default_rng(0), SumTree(capacity + 3)  # The last places stay empty.
    tree.set(np.arange(capacity), 99.0)
    priorities = priority(rng.normal(size=capacity), 0.6)
    for place, each in enumerate(priorities):
        tree.set(place, each)
    places, probs = map(np.concatenate, zip(*(tree.sample(4, rng) for _ in range(2500)), strict=True))
    expected = priorities / priorities.sum()
    assert probs == approx(expected[places])
    assert capacity == 1 or chisquare(np.bincount(places), 10_000 * expected).pvalue > 0.01
    # With β = 1, the weighted draws count each transition alike.
    weighted = np.bincount(places, importance_weights(probs, 1.0))
    assert weighted / weighted.mean() == approx(np.ones(capacity), abs=0.35)


def test_a_draw_reads_a_logarithmic_number_of_nodes():
    class Counted(np.ndarray):
        reads = 0

        def __getitem__(self, nodes):
            Counted.reads += np.size(nodes)
            return np.asarray(self)[nodes]

    tree = SumTree(2**20)
    tree.sums = tree.sums.view(Counted)
    tree.set(777_777, 2.0)
    assert tree.sample(1, np.random.default_rng(0))[0].tolist() == [777_777]
    assert Counted.reads < 5 * 20


@pytest.mark.parametrize(
    ("q_lambda", "terminated", "truncated", "expected"),
    [
        (0.0, [0, 0, 0], [0, 0, 0], [1 + 4, 2 + 8, 3 + 16]),
        (1.0, [0, 0, 0], [0, 0, 0], [1 + 11.5 / 2, 2 + 19 / 2, 19]),
        (0.25, [0, 0, 0], [0, 0, 0], [1 + (6 + 10.375 / 4) / 2, 2 + (12 + 19 / 4) / 2, 19]),
        (0.25, [0, 1, 0], [0, 0, 0], [1 + (6 + 2 / 4) / 2, 2, 19]),
        (0.25, [0, 0, 0], [0, 1, 0], [1 + (6 + 10 / 4) / 2, 10, 19]),
    ],
)
def test_lambda_returns(q_lambda, terminated, truncated, expected):
    rewards, values = np.array([1.0, 2.0, 3.0]), np.array([8.0, 16.0, 32.0])
    ends = np.array(terminated, bool), np.array(truncated, bool)
    assert lambda_returns(rewards, values, *ends, 0.5, q_lambda) == approx(expected)
