"""Reading an environment's masks, and runs from before masks were used."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

import zoo
from common.env import Images, stack
from common.env._images import Image
from common.env._masks import as_mask
from common.masks import join_mask, masked_space
from common.networks import MLP, predict
from common.normalizer import Normalizer
from common.policies import sample_categorical
from common.replay import Replay
from common.runner import RunFolder
from common.tables import q_table
from common.utils import make_config, make_env
from tests.helpers import ROOT, edit, edit_json, having, quick
from tests.masked_envs import Boxes, Lenient, Toll
from tests.user_envs import Counting

LENIENT = f"{ROOT / 'tests' / 'masked_envs.py'}:Lenient"
SHORT = {"max_episode_steps": 10}


@pytest.mark.parametrize(
    "given", [[1, 0, 0, 1, 1], (np.array([1, 0]), np.array([0, 1, 1])), [0, 1, 1, 0, 0, 0]]
)
def test_a_combination_is_legal_if_each_part_is(given):
    assert as_mask(given, spaces.MultiDiscrete([2, 3])).nonzero()[0].tolist() == [1, 2]


@pytest.mark.parametrize("mask", [(1, 0), (0, 2, 1), (0, -np.inf, 0), "yes", ((1,), {})])
def test_a_mask_that_does_not_fit_is_named(mask):
    with pytest.raises(zoo.RunError, match=r"action mask .* 3 values of 0 or 1 .* --no-action-masks"):
        quick("sarsa", lambda: Toll(mask=mask), **SHORT)


def test_no_legal_action_is_an_error_unless_the_episode_is_over():
    with pytest.raises(zoo.RunError, match="leaves no legal action, at step 3. .* terminated=True"):
        quick("sarsa", lambda: Boxes(ends=False), **SHORT)
    run = quick("sarsa", lambda: Boxes(ends=False), max_episode_steps=3)
    assert run.summary["eval_mean"] == 3 and np.isfinite(run.agent.q).all()


def test_a_table_leaves_out_the_mask_in_an_observation():
    assert quick("sarsa", lambda: Boxes("observation"), **SHORT).agent.q.shape == (16, 4)


@pytest.mark.parametrize("wrapper", ["FlattenObservation", "FrameStackObservation(stack_size=2)"])
def test_a_mask_is_used_although_a_wrapper_changes_the_observation(wrapper):
    run = quick("random_agent", lambda: Boxes("observation"), wrapper=wrapper, **SHORT)
    assert set(run.rewards) == {3}


def test_an_illegal_action_stops_the_run():
    env = make_env(make_config("sarsa", env=LENIENT, **SHORT))
    env.reset()
    with pytest.raises(zoo.RunError, match="action 0, which is illegal.*env.mask"):
        for _ in range(3):
            env.step(0)


def test_run_act_checks_its_mask():
    run = quick("sarsa", Boxes, **SHORT)
    with pytest.raises(zoo.UsageError, match="trained with action masks"):
        run.act(np.zeros(4))
    for mask, message in (([0] * 4, "no legal action"), ([1, 1], "4 values of 0 or 1")):
        with pytest.raises(zoo.UsageError, match=message):
            run.act(np.zeros(4), mask)
    with pytest.raises(zoo.UsageError, match="needs discrete actions"):
        quick("random_agent", "Pendulum-v1").act(np.zeros(3), [1])


OWN_NETWORK = """
import torch
from common.masks import masked, random_action
from common.replay import Replay


class Agent:
    MODEL = ("network",)

    def __init__(self, config, env, rng):
        self.config, self.rng, self.n_actions = config, rng, int(env.action_space.n)
        self.network = torch.nn.Linear(env.observation_space.shape[0], self.n_actions)
        self.replay = Replay(50, env.observation_space, env.action_space, torch.device("cpu"))

    def act(self, state, mask=None):
        return int(masked(self.network(torch.tensor(state)), mask).argmax())

    def explore(self, mask):
        return random_action(self.n_actions, mask, self.rng)
"""
OWN_LOOP = """
def train_episode(env, agent, progress):
    (state, _), done = env.reset(), False
    while not done:
        action = agent.explore(env.mask)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.replay.add(state, action, reward, next_state, terminated, next_mask=env.mask)
        state, done = next_state, terminated or truncated
"""


def test_an_agent_with_a_mask_argument_gets_plain_states_and_the_documented_tools(cli):
    cli("new", "mine", "--from", "dqn")
    Path("mine/agent.py").write_text(OWN_NETWORK)
    Path("mine/main.py").write_text(OWN_LOOP)
    run = quick("mine", Boxes, **SHORT)
    assert run.agent.network.in_features == 4 and run.summary["eval_mean"] == 3
    assert run.act(np.int8([1, 1, 0, 1]), [0, 0, 1, 0]) == 2

    edit(
        "mine/agent.py",
        "def act(self, state, mask=None):",
        "def act(self, state, mask_=None):\n        mask = None",
    )
    with pytest.raises(zoo.RunError, match="which is illegal"):
        quick("mine", Lenient, **SHORT)


class LateMask(Counting):
    """Its only mask comes at the fifth step of an episode, and forbids the action that pays."""

    def __init__(self):
        super().__init__(8)

    def step(self, action):
        assert self.t != 5 or action == 0
        state, _, _, _, info = super().step(action)
        return state, float(action), False, False, {"action_mask": [1, 0]} if self.t == 5 else info


@pytest.mark.parametrize("algo", ["q_learning", "dqn", "ppo"])
def test_a_mask_that_first_comes_in_training_is_obeyed(algo):
    run = quick(algo, LateMask, max_episode_steps=8, out="run")
    assert run._record["masks_used"] and run.rewards.max() <= 7 and not RunFolder("run").failure.exists()
    assert zoo.load("run", env=LateMask).rewards.tolist() == run.rewards.tolist()


@pytest.mark.parametrize("algo", ["q_learning", "dqn", "ppo"])
def test_a_run_that_never_saw_a_mask_obeys_one(algo):
    run = quick(algo, Lenient, action_masks=False, **SHORT)
    for action, mask in enumerate(np.eye(4, dtype=bool)):
        assert run.act(np.zeros(4), mask) == action


@pytest.mark.parametrize("algo", having(lambda each: "Taxi-v4" in each.presets))
def test_taxis_mask_is_used(algo):
    env = make_env(make_config(algo, env="Taxi-v4"))
    assert env.reset()[1]["action_mask"].tolist() == env.mask.tolist()


def test_a_table_hides_illegal_actions_and_never_stores_that():
    env = make_env(make_config("sarsa", env=LENIENT, **SHORT))
    table, (state, _) = q_table(env, 2.0), env.reset()
    assert table[state].tolist() == table[state, :].tolist() == np.where(env.mask, 2, -np.inf).tolist()
    table[state] += 1
    assert table[int(state)].tolist() == np.where(env.mask, 3, 2).tolist()


@pytest.mark.parametrize(
    "plain", [spaces.Box(-9, 9, (2,)), Images([Image((1, 5, 5), 255)])], ids=["vector", "image"]
)
def test_the_replay_buffer_and_the_normaliser_keep_the_masks_inside_states(plain):
    space, masks = masked_space(plain, 3), np.array([[1, 0, 1], [0, 1, 0]], bool)
    states = join_mask(space, np.array([plain.sample(), plain.sample()]), masks)
    replay, normalizer = Replay(4, space, spaces.Discrete(3), torch.device("cpu")), Normalizer(space)
    replay.add(states[0], 0, 0.0, states[1], False)
    batch = replay.take(np.array([0]))
    assert np.array_equal(torch.cat([batch.state, batch.next_state]), states)
    normalizer.update(states)
    network = MLP(space, (4,), spaces.Discrete(3))
    for values in (predict(network, normalizer(states)), network(torch.tensor(states)).detach().numpy()):
        assert np.array_equal(np.isfinite(values), masks)


def as_released(path):
    """Takes out of config.json what the first release did not write."""
    record = json.loads(Path(path, "config.json").read_text())
    del record["action_masks"], record["masks_used"]
    Path(path, "config.json").write_text(json.dumps(record | {"format": 1}))


@pytest.mark.parametrize("env", ["Taxi-v4", LENIENT], ids=["Taxi", "own"])
def test_a_run_from_before_masks_goes_on_without_them_and_is_compared_apart(env, cli):
    settings = {"lr_decay": 0, "epsilon_start": 0.5, "epsilon_end": 0.5, **SHORT}
    quick("sarsa", env, out="old", action_masks=False, steps=100, **settings)
    as_released("old")
    quick("sarsa", env, out="new", steps=100, **settings)
    labels = [row.label for row in zoo.compare(["old", "new"]).rows]
    assert labels == ["sarsa action_masks=False", "sarsa action_masks=True"]
    again = zoo.train("sarsa", env, config="old/config.json", steps=200, save=False, quiet=True)
    assert cli("resume", "old", "--env", env, "--steps", 200).status == 0
    whole = quick("sarsa", env, action_masks=False, steps=200, **settings)
    assert zoo.load("old", env=env).rewards.tolist() == again.rewards.tolist() == whole.rewards.tolist()


def test_without_a_mask_old_and_new_runs_stay_in_one_group():
    quick("sarsa", out="new")
    shutil.copytree("new", "old")
    edit_json("old/config.json", seed=2)
    as_released("old")
    assert [row.runs for row in zoo.compare(["old", "new"]).rows] == [2]


def test_a_missing_mask_allows_every_action():
    assert stack([None, None]) is None
    assert stack([None, np.array([True, False])]).tolist() == [[True, True], [True, False]]


def test_the_replay_buffer_keeps_each_mask_with_its_transition():
    replay = Replay(3, 1, spaces.Discrete(2), torch.device("cpu"))
    for number, mask in enumerate([None, [True, False], [False, True], [True, False], None]):
        replay.add(np.zeros(1), 0, number, np.zeros(1), False, next_mask=mask)
    batch = replay.sample(50, np.random.default_rng(0))
    found = dict(zip(batch.reward.tolist(), batch.next_mask.tolist(), strict=True))
    assert found == {2: [False, True], 3: [True, False], 4: [True, True]}


def test_rounding_never_draws_an_action_of_probability_zero():
    draws = sample_categorical(np.tile([0, 0.3, 0.3, 0], (100, 1)), np.random.default_rng(0))
    assert set(draws) == {1, 2}
