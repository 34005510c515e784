"""The equations of imitation, offline RL and learned models, against values worked out by hand."""

import math

import numpy as np
import pytest
import torch
from pytest import approx
from torch import tensor
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from algos.behavior_cloning import agent as cloning
from algos.cql import agent as cql
from algos.dagger import agent as dagger
from algos.gail import agent as gail
from algos.iql import agent as iql
from algos.mbpo import agent as mbpo
from algos.pets import agent as pets
from common.policies import squashed_sample
from common.replay import Batch
from common.world_model import Prediction

LOG_3 = math.log(3)  # The logit of the probability 3/4.


def test_the_cloning_losses():
    logits, labels = tensor([[0.0, LOG_3], [0.0, LOG_3]]), tensor([1, 0])
    for loss in (cloning.cross_entropy, dagger.imitation_loss):
        assert loss(logits, labels) == approx(-math.log(3 / 4 * 1 / 4) / 2)
    action, label = tensor([[1.0, -1.0]]), tensor([[0.0, 2.0]])
    assert cloning.regression_loss(action, label, "l1") == dagger.imitation_loss(action, label) == 2
    assert cloning.regression_loss(action, label, "mse") == 5


def test_a_chunk_stops_at_the_end_of_its_episode():
    rows = cloning.chunk_rows(np.array([0, 7, 8]), np.array([8, 1, 0]), 3)
    assert rows.tolist() == [[0, 1, 2], [7, 8, 8], [8, 8, 8]]


def test_the_expert_plays_daggers_first_round():
    assert [dagger.expert_share(0.0, i) for i in range(3)] == [1, 0, 0]
    assert [dagger.expert_share(0.5, i) for i in range(3)] == [1, 0.5, 0.25]


def test_gails_discriminator_and_reward():
    assert gail.discriminator_loss(tensor([LOG_3]), tensor([LOG_3])) == approx(-math.log(3 / 4 * 1 / 4))
    assert gail.imitation_reward(np.array([0, LOG_3, 1000])) == approx([math.log(2), math.log(4), 1000])


def test_gails_advantages_and_clipping():
    errors, done = np.array([2.0, 4, 2, 2]), np.array([False, True, True, False])
    assert gail.gae(errors, done, 0.5, 0.5).tolist() == [2 + 0.25 * 4, 4, 2, 2]  # Only the first sum goes on.
    assert gail.clipped_loss(tensor([2.0, 2.0]), tensor([1.0, -1.0]), 0.2) == approx(-(1.2 - 2) / 2)


@pytest.mark.parametrize("algo", [cql, iql])
def test_the_offline_targets(algo):
    target = algo.td_target(tensor([1.0, 2.0]), tensor([10.0, 10.0]), tensor([False, True]), 0.5)
    assert target.tolist() == [6, 2]


def test_cqls_soft_maximum_is_the_integral_whatever_the_actions_are_drawn_from():
    # For Q(a) = a on [−1, 1], ∫ exp Q = e − 1/e. The second actions have the density (a + 1)/2.
    quantiles = (torch.arange(20_000.0) + 0.5) / 20_000
    for actions, density in (
        (2 * quantiles - 1, 0.5 + 0 * quantiles),
        (2 * quantiles**0.5 - 1, quantiles**0.5),
    ):
        found = cql.soft_maximum(actions[None, :, None], density.log()[:, None])
        assert found.item() == approx(math.log(math.e - 1 / math.e), abs=0.003)
    assert cql.conservative_penalty(tensor([[3.0, 5.0]]), tensor([[1.0, 1.0]])) == 3


def test_the_squashed_sample_has_the_density_that_torch_gives():
    mean, log_std = tensor([[0.3, -0.5]] * 5), tensor([[-1.0, -0.5]] * 5)
    action, log_prob = squashed_sample(torch.cat([mean, log_std], dim=1), np.random.default_rng(0))
    peer = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform())
    assert log_prob.tolist() == approx(peer.log_prob(action).sum(1).tolist(), abs=1e-3)


@pytest.mark.parametrize("expectile", [0.5, 0.7, 0.9])
def test_iqls_loss_is_least_at_the_expectile(expectile):
    # Of the values 0 and 1, the τ-expectile v solves τ·(1 − v) = (1 − τ)·v, so it is τ.
    values = torch.linspace(0, 1, 101)
    losses = tensor([iql.expectile_loss(tensor([0.0, 1.0]) - value, expectile) for value in values])
    assert values[losses.argmin()] == approx(expectile)


def test_iqls_weights_are_capped():
    loss = iql.weighted_cloning_loss(tensor([-1.0, -2.0]), tensor([LOG_3, 1000.0]), 2.0, 20.0)
    assert loss == approx((9 * 1 + 20 * 2) / 2)


@pytest.mark.parametrize("algo", [pets, mbpo])
def test_the_models_loss(algo):
    batch = Batch(tensor([[1.0]]), None, tensor([-1.0]), tensor([[4.0]]), tensor([True]), None)
    assert algo.outcome(batch).tolist() == [[3, -1]]
    prediction = Prediction(tensor([[1.0, -1.0]]), tensor([[2.0, 1.0]]).log(), tensor([LOG_3]))
    loss = algo.model_loss(prediction, algo.outcome(batch), batch.terminated)
    assert loss == approx((1 / 2 + math.log(2)) / 2 - math.log(3 / 4))


def test_a_plans_return_in_a_known_model():
    def model(state, action):  # s′ = s + a + noise, r = s, and each step ends the episode with the chance ½.
        mean = torch.cat([action, state], dim=-1)
        return Prediction(mean, torch.zeros_like(mean), torch.zeros(state.shape[:-1]))

    plans, noise = tensor([[[1.0], [-1.0]], [[0.0], [0.0]]]), torch.zeros(2, 2, 2, 1)
    noise[0, 0, :, 0] = 4  # The first member's first step.
    returns = pets.imagined_returns(model, tensor([3.0]), plans, noise, 0.5)
    assert returns.tolist() == [3 + 0.25 * (3 + 1 + 2), 3 + 0.25 * (3 - 1 + 2)]


def test_the_elites_are_the_best_plans_and_never_a_nan():
    plans = np.array([[[1.0], [9.0], [3.0], [7.0]]])
    mean, std = pets.fit_elites(plans, np.array([5, np.nan, 4, -1]), 2)
    assert (mean.item(), std.item()) == (2, 1)


def test_each_row_of_a_model_step_follows_its_own_member():
    mean = tensor([[[1.0, 10.0]] * 2, [[2.0, 20.0]] * 2])
    prediction = Prediction(mean, torch.full_like(mean, math.log(2)), tensor([[0.0, 0.0], [LOG_3, LOG_3]]))
    noise = tensor([[1.0, 0.0], [0.0, -1.0]])
    reward, next_state, chance = mbpo.model_step(
        tensor([[100.0], [200.0]]), prediction, tensor([1, 0]), noise
    )
    assert (reward.tolist(), next_state.tolist()) == ([20, 8], [[104], [201]])
    assert chance.tolist() == approx([0.75, 0.5])
    batch = Batch(None, None, tensor([1.0, 2.0]), None, tensor([False, True]), None)
    assert mbpo.soft_target(batch, tensor([10.0, 10.0]), 0.5).tolist() == [6, 2]
