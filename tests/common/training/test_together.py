"""Episodes that are evaluated side by side score exactly as they do one after another."""

from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from common import utils
from common._seeding import Stream
from common.runner.training.evaluation import evaluate_agent
from common.runner.training.together import scores_together

BATCHED = ["dqn", "policy_gradient", "ppo", "sac", "td3"]
SEEDS = range(13)  # More than one group.


def untrained(algo, **settings):
    config = utils.make_config(algo, max_episode_steps=40, **settings)
    env = utils.make_env(config)
    return env, utils.make_agent(config, env)


@pytest.mark.parametrize("algo", BATCHED)
def test_the_scores_are_those_of_a_plain_gymnasium_loop(algo):
    env, agent = untrained(algo)
    expected = []
    with closing(gym.make(env.name, max_episode_steps=40)) as plain:
        for seed in SEEDS:
            (state, _), done, score = plain.reset(seed=seed), False, 0.0
            while not done:
                state, reward, terminated, truncated, _ = plain.step(env.tracker.decode(agent.act(state)))
                score, done = score + float(reward), terminated or truncated
            expected.append(score)
    assert scores_together(env, agent, SEEDS) == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize(
    "act",
    [lambda state: int(state[2] > 0), lambda state: (np.sum(state, -1) > np.median(state)).astype(int)],
    ids=["fails on a batch", "answers a batch differently"],
)
def test_an_edited_act_that_takes_no_batch_is_evaluated_one_by_one(act):
    env, agent = untrained("ppo")
    agent.act = act
    assert scores_together(env, agent, range(50)) is None
    rewards = evaluate_agent(env, agent, 50, 1, Stream.FINAL).rewards
    agent.reset = lambda: None  # An agent with a memory always plays one by one.
    assert rewards.tolist() == evaluate_agent(env, agent, 50, 1, Stream.FINAL).rewards.tolist()


def test_a_users_wrapper_may_keep_a_memory_so_its_episodes_stay_in_order():
    env, agent = untrained("ppo", wrapper="RecordEpisodeStatistics")
    assert scores_together(env, agent, SEEDS) is None and not env.spares


@pytest.mark.parametrize("kind", ["draws", "counts"])
def test_an_act_that_draws_or_counts_is_left_as_it_was(kind):
    env, agent = untrained("ppo")
    agent.calls, before = 0, agent.rng.bit_generator.state

    def act(state):
        agent.calls += kind == "counts"
        return (state[..., 0] > (agent.rng.random() if kind == "draws" else 0)).astype(int)

    agent.act = act
    assert scores_together(env, agent, SEEDS) is None
    assert (agent.calls, agent.rng.bit_generator.state) == (0, before)
