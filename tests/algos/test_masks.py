"""No discrete algorithm chooses an illegal action, or lets one into a target or an entropy."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import zoo
from common.runner.loading.algorithm import find_algorithm
from tests.helpers import (
    DEEP_DISCRETE,
    DISCOUNTING,
    DISCRETE,
    OFFLINE,
    ROOT,
    has_field,
    having,
    outcome,
    quick,
    small,
    thorough,
)
from tests.masked_envs import CONVENTIONS, Boxes, Toll

BOXES = f"{ROOT / 'tests' / 'masked_envs.py'}:Boxes"
PLANNERS = having(lambda each: each.spaces.needs_model)
MODEL_FREE = [name for name in DISCRETE if name not in PLANNERS]
POLICIES = [name for name in DEEP_DISCRETE if has_field(find_algorithm(name), "entropy_weight")]
VALUE_LEARNERS = [name for name in MODEL_FREE if name not in POLICIES and name in DISCOUNTING]
SHORT = {"max_episode_steps": 10}


def adapting(algo):
    return {"inner_every": 1} if has_field(find_algorithm(algo), "inner_every") else {}


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("algo", MODEL_FREE)
def test_no_illegal_action_is_played(algo, convention):
    run = quick(algo, Boxes, env_args={"convention": convention}, steps=120, **SHORT, **adapting(algo))
    assert set(run.rewards) == (set() if algo in OFFLINE else {3}) and run.summary["eval_mean"] == 3
    assert run.summary.get("random_mean") == (3 if run.agent.MODEL else None)
    for legal, mask in enumerate(np.eye(4, dtype=np.int8)):
        run.reset()
        if convention == "observation":
            assert run.act({"observation": 1 - mask, "action_mask": mask}) == legal
        else:
            assert run.act(np.zeros(4), mask) == legal


@pytest.mark.parametrize("algo", VALUE_LEARNERS)
def test_no_illegal_action_enters_a_target(algo):
    """An illegal action's value is never learned, so it stays near 0, and would win an unmasked max."""
    run = thorough(algo, Toll, gamma=0.5, **SHORT)
    assert run.value(0, [1, 1, 1]) == approx(-0.5, abs=0.05)
    assert run.value(1, [0, 1, 0]) == approx(-1, abs=0.05)


def test_the_controllers_target_leaves_out_illegal_actions():
    """With one goal that is never reached, it learns the environment's values."""
    never = {"n_goals": 1, "goal_reached": lambda *_: False}
    agent = thorough("hierarchical_dqn", type("Goal", (Toll,), never), steps=500, **SHORT).agent
    q = agent.controller(agent.controller.layers[0].weight.new_tensor([1, 0, 1]))
    assert q.tolist() == approx([-agent.config.controller_gamma] * 3, abs=0.05)


@pytest.mark.parametrize("algo", POLICIES)
def test_no_illegal_action_enters_an_entropy(algo):
    """A new policy is close to uniform: over three actions in state 0, and over one in state 1."""
    run = quick(algo, Toll, lr=1e-9, steps=30, **SHORT)
    assert run.metrics["entropy"].mean() == approx(math.log(3) / 2, abs=0.01)
    assert run.action_probabilities(1, [1, 0, 1]) == approx([0.5, 0, 0.5], abs=0.02)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("algo", PLANNERS)
def test_a_planner_finds_the_masks_of_all_states_before_it_plays(algo, gaps):
    run = quick(algo, Toll, env_args={"gaps": gaps}, gamma=0.5, episodes=1, **SHORT)
    assert run.action_values(0, [1, 1, 1]).tolist() == [-0.5] * 3
    assert run.action_values(1, [0, 1, 0]).tolist() == [-math.inf, -1, -math.inf]
    assert run.summary["eval_mean"] == -1 and run._record["optimum"] is None


@pytest.mark.parametrize("algo", MODEL_FREE)
def test_a_resume_with_masks_is_exact(algo, cli):
    fields = [name for name in small(algo, lr_decay=0) if has_field(find_algorithm(algo), name)]
    still = {"lr_decay": 0} if "lr_decay" in fields else {}
    for name in ("epsilon_start", "epsilon_end", "meta_epsilon_start", "meta_epsilon_end"):
        still |= {name: 0.3} if has_field(find_algorithm(algo), name) else {}
    still |= {"weight_exponent": 1} if has_field(find_algorithm(algo), "weight_exponent") else {}
    still |= {"n_envs": 2} if has_field(find_algorithm(algo), "n_envs") else {}
    for out, steps in (("run", 90), ("whole", 180)):
        quick(algo, BOXES, out=out, steps=steps, eval_every=0, keep="last", **still, **SHORT)
    budget = ("--updates", small(algo, steps=180)["updates"]) if algo in OFFLINE else ("--steps", 180)
    assert cli("resume", "run", "--env", BOXES, *budget).status == 0
    resumed, whole = outcome("run"), outcome("whole")
    for part in ("episodes", "model", "agent"):
        assert resumed[part] == whole[part]


def test_zoo_watch_and_eval_use_the_masks(cli):
    quick("q_learning", BOXES, out="run", steps=3, **SHORT)
    assert "reward 3 in 3 steps" in cli("watch", "run", "--env", BOXES).out
    assert "Score: 3 " in cli("eval", "run", "--env", BOXES).out
    assert zoo.load(Path("run"), env=BOXES).act(np.zeros(4), [0, 0, 1, 0]) == 2
