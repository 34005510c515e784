"""Points at which an algorithm easily goes wrong while its curve still rises."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from pytest import approx

from algos.dqn.dueling import DuelingNetwork
from algos.monte_carlo.agent import epsilon_greedy_value
from common.utils import make_agent, make_config, make_env, train
from tests.helpers import quick


class Levers(gym.Env):
    """One state, and no end. Action 0 pays −1 and action 1 pays 1."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 2.0 * action - 1, False, False, {}


def test_monte_carlo_learns_its_own_policys_values_at_a_time_limit():
    """Random play has V = 0, so Q = (−1, 1). Bootstrapping with the max would add γ²/(1 − γ²) = 1.78."""
    settings = {"gamma": 0.8, "lr": 0.005, "epsilon_start": 1, "epsilon_end": 1, "steps": 10_000}
    run = quick("monte_carlo", Levers, max_episode_steps=2, eval_every=0, **settings)
    assert run.action_values(0) == approx([-1, 1], abs=0.25)


def test_the_value_of_an_epsilon_greedy_policy():
    values = np.array([1.0, 3.0, 8.0])
    assert epsilon_greedy_value(values, 0.25) == 0.75 * 8 + 0.25 * 4
    assert epsilon_greedy_value(np.array([1.0, 3.0, -np.inf]), 0.25) == 0.75 * 3 + 0.25 * 2


def test_ppos_old_log_probabilities_are_those_of_the_policy_that_played():
    config = make_config("ppo", steps=96, n_envs=2, rollout_steps=16, epochs=1, lr=0.05)
    env = make_env(config)
    agent, played, old = make_agent(config, env), [], []
    explore, prepare = agent.explore, agent.prepare

    def exploring(states):
        actions = explore(states)
        with torch.no_grad():
            played.extend(agent.policy(torch.tensor(states), torch.tensor(actions))[0])
        return actions

    def preparing(rollout):
        old.extend((batch := prepare(rollout)).old_log_prob)
        return batch

    agent.explore, agent.prepare = exploring, preparing
    train(config, env, agent)
    assert np.array(old) == approx(np.array(played), abs=1e-5)
    assert agent.policy.network.standardizer.table[3].max() < 1  # CartPole's deviations, in place of ones.


@pytest.mark.parametrize("hidden", [(8,), (6, 8), (5, 6, 8)])
def test_the_dueling_streams_each_have_a_hidden_layer(hidden):
    network = DuelingNetwork(make_env(make_config("dqn", env="CartPole-v1")), hidden)
    q = network(torch.randn(50, 4, generator=torch.Generator().manual_seed(0)))
    hidden_layers = [each for each in network.modules() if getattr(each, "out_features", None) == 8]
    weights = [layer.weight for layer in hidden_layers]
    moved = [
        [
            bool(gradient.abs().max() > 1e-4)
            for gradient in torch.autograd.grad(part.sum(), weights, retain_graph=True)
        ]
        for part in (q.mean(1), q[:, 0] - q[:, 1])  # V(s), and a difference of advantages.
    ]
    assert moved == [[True, False], [False, True]]
