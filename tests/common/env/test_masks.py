"""Reading an environment's masks, and runs from before masks were used."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

import zoo
from common.env import stack
from common.env._masks import as_mask
from common.errors import ZooWarning
from common.policies import sample_categorical
from common.replay import Replay
from common.utils import make_config, make_env
from tests.helpers import RELEASES, ROOT, edit_json, having, quick
from tests.masked_envs import Boxes, Lenient, Toll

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


def test_a_loop_that_ignores_the_mask_is_told_once():
    env = make_env(make_config("sarsa", env=LENIENT, **SHORT))
    env.reset()
    with pytest.warns(ZooWarning, match=r"marks as illegal\. Pass `env\.mask`") as told:
        for _ in range(3):
            env.step(0)
    assert len(told) == 1


def test_run_act_checks_its_mask():
    run = quick("sarsa", Boxes, **SHORT)
    with pytest.warns(ZooWarning, match="trained with action masks"):
        run.act(np.zeros(4))
    for mask, message in (([0] * 4, "no legal action"), ([1, 1], "4 values of 0 or 1")):
        with pytest.raises(zoo.UsageError, match=message):
            run.act(np.zeros(4), mask)
    with pytest.raises(zoo.UsageError, match="needs discrete actions"):
        quick("random_agent", "Pendulum-v1").act(np.zeros(3), [1])


@pytest.mark.parametrize("folder", sorted(RELEASES.glob("*/folders/*")), ids=lambda path: path.name)
def test_a_released_copy_says_that_it_does_not_use_the_mask(folder):
    with pytest.warns(ZooWarning, match="no `mask` argument .* not used") as told:
        run = quick(folder, Lenient, steps=60, **SHORT)
    assert len(told) == 1
    with warnings.catch_warnings(action="error"):
        assert (
            run.rewards.tolist()
            == quick(folder, Lenient, steps=60, action_masks=False, **SHORT).rewards.tolist()
        )
    with pytest.raises(zoo.UsageError, match="no `mask` argument"):
        run.act(np.zeros(4), [1, 0, 0, 0])


@pytest.mark.parametrize("algo", having(lambda each: "Taxi-v4" in each.presets))
def test_taxis_presets_leave_its_mask_unused(algo):
    env = make_env(make_config(algo, env="Taxi-v4"))
    assert not env.reset()[1]["action_mask"].all() and env.mask is None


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
    assert found == {2: [False, True], 3: [True, False], 4: [True, True]} and len(batch) == 6


def test_rounding_never_draws_an_action_of_probability_zero():
    draws = sample_categorical(np.tile([0, 0.3, 0.3, 0], (100, 1)), np.random.default_rng(0))
    assert set(draws) == {1, 2}
