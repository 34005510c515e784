"""Each equation against values worked out by hand."""

import importlib
import math

import numpy as np
import pytest
import torch
from pytest import approx
from torch import tensor

from algos.dqn import agent as dqn
from algos.dqn.dueling import dueling_q
from algos.hierarchical_dqn import agent as hierarchical
from algos.policy_gradient import agent as policy_gradient
from algos.ppo import agent as ppo
from algos.sac import agent as sac
from algos.td3 import agent as td3
from algos.value_iteration.agent import bellman_backup
from common.dynamics import Dynamics
from common.replay import Batch
from common.utils import make_agent, make_config, make_env, train
from tests.helpers import TABULAR
from tests.user_envs import Counting


def module(algo):
    return importlib.import_module(f"algos.{algo}.agent")


def defining(function, algos):
    return [algo for algo in algos if hasattr(module(algo), function)]


def agent_of(algo, factory=None, **settings):
    config = make_config(algo, **settings)
    return make_agent(config, make_env(config, factory))


@pytest.mark.parametrize("algo", defining("td_target", TABULAR))
def test_tabular_td_target(algo):
    assert module(algo).td_target(1, 10, False, 0.9) == 10
    assert module(algo).td_target(1, 10, True, 0.9) == 1


@pytest.mark.parametrize(
    ("algo", "array"),
    [("dqn", tensor), ("td3", tensor), ("sac", tensor), ("ppo", np.array), ("gail", np.array)],
)
def test_td_target_bootstraps_unless_terminal_and_refuses_to_broadcast(algo, array):
    reward, terminated = array([1.0, 2.0]), array([False, True])
    assert module(algo).td_target(reward, array([10.0, 10.0]), terminated, 0.5).tolist() == [6, 2]
    with pytest.raises(ValueError, match="one shape"):
        module(algo).td_target(reward, array([[10.0], [10.0]]), terminated, 0.5)


@pytest.mark.parametrize("algo", defining("epsilon_greedy", TABULAR))
def test_epsilon_greedy_shares_ties(algo):
    rng, values = np.random.default_rng(0), np.array([1.0, 0.0, 1.0, -1.0])
    shares = np.bincount([module(algo).epsilon_greedy(values, 0.2, rng) for _ in range(5000)]) / 5000
    assert shares == approx([0.45, 0.05, 0.45, 0.05], abs=0.025)


def test_q_learning_takes_the_best_next_action_and_sarsa_the_played_one():
    q_learning, sarsa = agent_of("q_learning", gamma=0.5), agent_of("sarsa", gamma=0.5)
    for agent in (q_learning, sarsa):
        agent.q[0, 1], agent.q[1] = 2, [8, 4, 0, 0]
    assert q_learning.learn(0, 1, 1.0, 1, False, lr=0.1) == 1 + 4 - 2
    assert sarsa.learn(0, 1, 1.0, 1, 1, False, lr=0.1) == 1 + 2 - 2
    assert (q_learning.q[0, 1], sarsa.q[0, 1]) == approx((2.3, 2.1))


@pytest.mark.parametrize("algo", ["monte_carlo", "policy_gradient"])
def test_discounted_returns(algo):
    assert module(algo).discounted_returns([1, 0, 2], 0.5) == [1.5, 1, 2]
    assert module(algo).discounted_returns([1, 0, 2], 0.5, last_value=8) == [2.5, 3, 6]


def test_monte_carlo_averages_first_visits_only():
    agent = agent_of("monte_carlo", lr=0)
    agent.learn([(0, 0), (1, 0), (0, 0)], [3, 2, 1])
    agent.learn([(0, 0)], [6])
    assert (agent.q[0, 0], agent.q[1, 0]) == (4.5, 2)


def test_bellman_backup():
    # Action 0: half the time 1 and state 0, half the time 3 and the end. Action 1: 0 and state 0.
    columns = [0, 0, 1], [0.5, 0.5, 1], [0, 0, 0], [1.0, 3.0, 0.0], [False, True, False]
    q = bellman_backup(Dynamics((1, 2), *map(np.array, columns)), np.array([10.0]), 0.9)
    assert q.tolist() == [[0.5 * 10 + 0.5 * 3, 9]]


def test_double_dqn_chooses_with_one_network_and_values_with_the_other():
    online, target = tensor([[1.0, 2.0]]), tensor([[7.0, 5.0]])
    assert (dqn.value_of_best(target, target), dqn.value_of_best(online, target)) == (7, 5)


def test_dueling_head():
    assert dueling_q(tensor([[10.0]]), tensor([[1.0, 2.0, 6.0]])).tolist() == [[8, 9, 13]]


@pytest.mark.parametrize("terminated", [False, True])
def test_n_step_transitions_stop_at_the_end_of_the_episode(terminated):
    agent = agent_of("dqn", n_step=2, gamma=0.5)
    for t, reward in enumerate([1, 2, 4]):
        agent.remember(np.full(4, t), 0, reward, np.full(4, t + 1), terminated and t == 2, t == 2)
    batch = agent.replay.sample(100, np.random.default_rng(0))
    columns = batch.state[:, 0], batch.reward, batch.next_state[:, 0], batch.terminated, batch.span
    stored = set(zip(*(column.tolist() for column in columns), strict=True))
    assert stored == {(0, 1 + 1, 2, False, 2), (1, 2 + 2, 3, terminated, 2), (2, 4, 3, terminated, 1)}


def test_hierarchical_target_discounts_by_the_span():
    y = hierarchical.td_target(
        tensor([1.0, 1.0]), tensor([8.0, 8.0]), tensor([False, True]), 0.5, tensor([3.0, 3.0])
    )
    assert y.tolist() == [2, 1]
    assert hierarchical.intrinsic_reward(True, 4, 0) == 1
    assert hierarchical.intrinsic_reward(False, 4, 0.5) == 2


def test_hierarchical_loss():
    batch = Batch(
        tensor([[1.0, 2.0]]), tensor([0]), tensor([1.0]), tensor([[3.0, 4.0]]), tensor([False]), tensor([2.0])
    )
    # Q is the state itself, and the target's Q its negative: y = 1 + 0.25·(−3) = 0.25, against Q = 1.
    assert hierarchical.q_loss(lambda state: state, lambda state: -state, batch, 0.5) == 0.75**2
    # Double DQN takes the other action: y = 1 + 0.25·(−4) = 0.
    assert hierarchical.q_loss(lambda state: state, lambda state: -state, batch, 0.5, double=True) == 1


def test_the_meta_controller_is_paid_the_discounted_reward_of_a_whole_span():
    config = make_config(
        "hierarchical_dqn", episodes=60, gamma=0.5, learning_starts=1000, normalize_returns=False
    )
    env = make_env(config, Counting)
    agent = make_agent(config, env)
    train(config, env, agent)
    batch = agent.meta_replay.sample(300, np.random.default_rng(0))
    assert set(zip(batch.span.tolist(), batch.reward.tolist(), strict=True)) == {(1, 1), (2, 1.5), (3, 1.75)}
    assert (batch.next_state.argmax(1) - batch.state.argmax(1)).tolist() == batch.span.tolist()


def test_policy_loss_and_the_return_beyond_a_time_limit():
    assert policy_gradient.policy_loss(tensor([-1.0, -2.0]), tensor([3.0, -1.0])) == (3 - 2) / 2
    assert policy_gradient.continued_return([0, 2], 0.9) == approx(10)


def test_gae_stops_at_the_end_of_an_episode():
    errors, done = np.array([[1.0, 1.0], [2.0, 2.0], [4.0, 4.0]]), np.array([[0, 0], [0, 1], [0, 0]], bool)
    assert ppo.gae(errors, done, 1.0, 0.5).T.tolist() == [[3, 4, 4], [2, 2, 4]]


@pytest.mark.parametrize(
    ("ratio", "advantage", "gain"), [(1.5, 2, 2.4), (0.5, 2, 1), (1.5, -2, -3), (0.5, -2, -1.6)]
)
def test_clipping_takes_the_pessimistic_side(ratio, advantage, gain):
    assert ppo.clipped_loss(tensor([ratio]), tensor([advantage]), 0.2).item() == approx(-gain)


def test_standardize():
    assert ppo.standardize(tensor([1.0, 2.0, 3.0])).tolist() == approx([-1, 0, 1])
    assert ppo.standardize(tensor([5.0])).tolist() == [5]


def test_target_smoothing_clips_the_noise_and_then_the_action():
    assert td3.smooth(tensor([0.0, 0.0, 0.9]), tensor([0.1, -2.0, 0.3]), 0.5).tolist() == approx(
        [0.1, -0.5, 1]
    )


def test_td3_with_its_switches_off_is_ddpg():
    agent = agent_of("td3", twin_critics=False, delayed_updates=False, target_smoothing=False)
    agent.replay.add(np.ones(3), np.zeros(1), 1.0, np.ones(3), False)
    batch = agent.replay.sample(4, agent.rng)
    assert td3.q_values(agent.critics, batch.state, batch.action).shape == (1, 4)
    assert agent.critic_loss(batch, torch.ones(4, 1)) == agent.critic_loss(batch, torch.zeros(4, 1))
    assert "actor_loss" in agent.learn()
    delayed = agent_of("td3")
    delayed.replay = agent.replay
    assert ["actor_loss" in delayed.learn() for _ in range(4)] == [False, True, False, True]


def test_squashed_gaussian():
    action, log_prob = sac.squashed_gaussian(tensor([[0.5, math.log(2)]]), tensor([[0.25]]))
    density = math.exp(-(0.25**2) / 2) / (2 * math.sqrt(2 * math.pi)) / (1 - math.tanh(1) ** 2)
    assert (action.item(), log_prob.item()) == approx((math.tanh(1), math.log(density)), abs=1e-5)


def test_soft_value_and_temperature():
    assert sac.soft_value(tensor([[3.0], [2.0]]), tensor([-4.0]), 0.5) == 2 + 2
    log_temperature = tensor(0.0, requires_grad=True)
    sac.temperature_loss(log_temperature, tensor([-1.0, -3.0]), target_entropy=-1).backward()
    assert log_temperature.grad == 3  # An entropy of 2 is above the target, so α falls.
