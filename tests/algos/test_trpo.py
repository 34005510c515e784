"""TRPO's linear algebra against explicit matrices, and its steps against the bound."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from pytest import approx
from torch.distributions import kl_divergence

from algos.trpo.agent import Agent, conjugate_gradient, fisher_product, flat_gradient, full_step
from common.policies import make_policy
from common.utils import make_config, make_env, train


def product_of(policy, states, mask=None):
    with torch.no_grad():
        old = policy.distribution(states, mask)
    return fisher_product(
        kl_divergence(old, policy.distribution(states, mask)).mean(), [*policy.parameters()], 0.1
    )


def shaken(space):
    torch.manual_seed(0)
    policy = make_policy(2, (3,), space).double()
    for weights in policy.parameters():
        weights.data += torch.randn_like(weights)
    return policy, [*policy.parameters()], torch.randn(5, 2).double()


def expect_matrix(product, fisher):
    identity = torch.eye(len(fisher)).double()
    assert torch.stack([product(row) for row in identity]).numpy() == approx(
        (fisher + 0.1 * identity).numpy()
    )


@pytest.mark.parametrize("legal", [[0, 1, 2], [0, 2]])
def test_the_fisher_product_of_a_softmax_is_that_of_the_scores_covariance(legal):
    """F = mean over s of Σₐ π(a|s)·∇log π·∇log πᵀ. It needs no second derivative."""
    policy, weights, states = shaken(spaces.Discrete(3))
    mask, fisher = np.isin(range(3), legal), 0
    for action in legal:
        for log_prob in policy(states, torch.full((5,), action), mask)[0]:
            score = flat_gradient(log_prob, weights)
            fisher += log_prob.exp().item() * torch.outer(score, score) / 5
    expect_matrix(product_of(policy, states, mask), fisher)


def test_the_fisher_product_of_a_gaussian():
    """Each coordinate has the information 1/σ² about its mean, and 2 about log σ."""
    policy, weights, states = shaken(spaces.Box(-1, 1, (2,)))
    fisher, nothing = 0, 0 * sum(each.sum() for each in weights)  # So that every weight has a gradient.
    for means in policy.network(states):
        for mean, log_std in zip(means, policy.log_std, strict=True):
            for number, information in ((mean, (-2 * log_std).exp().item()), (log_std, 2)):
                slope = flat_gradient(number + nothing, weights)
                fisher += information * torch.outer(slope, slope) / 5
    expect_matrix(product_of(policy, states), fisher)


def test_conjugate_gradients_solve_n_equations_in_n_iterations():
    matrix, target = torch.tensor([[4.0, 1.0], [1.0, 3.0]]), torch.tensor([1.0, 2.0])
    assert conjugate_gradient(matrix.matmul, target, 1).tolist() == approx([0.25, 0.5])  # b·(bᵀb / bᵀAb)
    assert conjugate_gradient(matrix.matmul, target, 2).tolist() == approx([1 / 11, 7 / 11])
    assert conjugate_gradient(matrix.matmul, 0 * target, 5).tolist() == [0, 0]
    step = full_step(target, matrix.matmul, 0.1)
    assert step.tolist() == approx([0.1, 0.2]) and step @ matrix @ step / 2 == approx(0.1)


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
@pytest.mark.parametrize("backtracks", [1, 10])
def test_every_accepted_step_is_within_the_bound_and_a_rejected_one_is_taken_back(name, backtracks):
    """The KL is written out here. So little damping makes some full steps too long."""
    settings = {"steps": 2000, "n_envs": 2, "rollout_steps": 32, "hidden": (8,), "epochs": 1, "eval_every": 0}
    config = make_config("trpo", env=name, max_kl=0.1, damping=1e-3, backtracks=backtracks, **settings)
    steps = []

    class Watched(Agent):
        def improve_policy(self, batch):
            def outputs():
                log_std = getattr(self.policy, "log_std", torch.zeros(1))
                return self.policy.network(batch.state).detach().double(), log_std.detach().double().exp()

            (old, old_std), log, (new, std) = outputs(), super().improve_policy(batch), outputs()
            if name == "CartPole-v1":
                kl = old.softmax(1) * (old.log_softmax(1) - new.log_softmax(1))
            else:
                kl = (std / old_std).log() + (old_std**2 + (old - new) ** 2) / (2 * std**2) - 0.5
            steps.append((kl.sum(1).mean().item(), float(log["kl"]), log["step_share"]))
            return log

    env = make_env(config)
    torch.manual_seed(1)
    train(config, env, Watched(config, env, np.random.default_rng(1)))
    kls, logged, shares = np.transpose(steps)
    assert kls == approx(logged, abs=1e-5) and 0.05 < kls.max() <= 0.1 + 1e-5
    assert shares.max() == 1 > shares.min() and not kls[shares == 0].any()
