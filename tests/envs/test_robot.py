"""The robot, on the real ManiSkill. All but the first tests need the robot extra: `make test-robot`."""

import importlib.util
import json
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pytest import approx

import zoo
from common.runner.folder.run_folder import RunFolder
from common.runner.storage.files import load_tree
from envs._errors import BadInput, SimError
from envs.robot import ScriptedStacker, make_batched_stack_threecube_env, single_action_space
from envs.robot.batched import OneSimulator
from envs.robot.loading import can_render, is_task
from tests.helpers import ROOT, ZOO, alive, as_flags, outcome, quick, run_process, small, started, wait_for

ID = "zoo/StackThreeCube-v0"
robot = pytest.mark.robot
GREEN = np.array([0.0, 0.1, 0.02])
UP, ASIDE = np.array([0, 0, 0.04]), np.array([0.001, 0, 0])


@pytest.mark.parametrize("env", [ID, "PushCube-v1"])
def test_without_the_extra_it_gives_the_install_line(refused, monkeypatch, env):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        "importlib.util.find_spec",
        lambda name, *rest: None if name == "mani_skill" else find_spec(name, *rest),
    )
    assert 'pip install -e ".[robot]"' in refused("train", "sac", "--env", env)


def test_the_algorithms_hold_no_robot_code():
    for path in (ROOT / "algos").rglob("*.py"):
        assert "mani_skill" not in path.read_text() and "envs.robot" not in path.read_text()


@pytest.fixture(scope="module")
def env():
    with gym.make(ID, reward_mode="dense") as env:
        yield env


def arranged(env, red, purple):
    """The task, with the arm at rest far away and the cubes at those places."""
    import sapien

    env.reset(seed=0)
    task = env.unwrapped.simulation.task
    for cube, place in zip(task.cubes, (GREEN, red, purple), strict=True):
        cube.set_pose(sapien.Pose(p=place))
    return task


@robot
def test_it_passes_gymnasiums_checker(env):
    check_env(env.unwrapped, skip_render_check=True)
    assert single_action_space(env).shape == (4,)


@robot
def test_the_cubes_start_apart_on_the_table_at_places_that_follow_the_seed(env):
    starts = np.array([env.reset(seed=seed)[0][25:46].reshape(3, 7)[:, :3] for seed in [*range(30), 0]])
    assert (np.linalg.norm(starts - np.roll(starts, 1, axis=1), axis=2) >= 0.1).all()
    assert starts[..., 2] == approx(0.02) and (starts[0] == starts[-1]).all()
    assert starts[..., :2].std(axis=0).min() > 0.03


@robot
@pytest.mark.parametrize(
    ("red", "purple", "stage"),
    [
        (GREEN + UP, GREEN + 2 * UP, 8),
        (GREEN + UP + 19 * ASIDE, GREEN + 2 * UP, 8),
        (GREEN + UP + 21 * ASIDE, GREEN + 2 * UP + 21 * ASIDE, 0),
        (GREEN + UP, GREEN + 2 * UP + 21 * ASIDE, 4),
        (GREEN + UP, GREEN + 2.5 * UP, 4),  # In the air.
        (GREEN + UP, GREEN + 100 * ASIDE, 4),
        (GREEN + 2 * UP, GREEN + UP, 0),  # In the wrong order.
        (GREEN + 100 * ASIDE, GREEN + 100 * ASIDE + UP, 0),  # Purple on red, beside green.
    ],
)
def test_success_and_the_stage_of_known_poses(env, red, purple, stage):
    task = arranged(env, red, purple)
    info = task.evaluate()
    assert (info["stage"].item(), info["success"].item()) == (stage, stage == 8)
    assert task.compute_dense_reward(None, None, info).floor().item() == stage
    assert task.compute_sparse_reward(None, None, info).item() == (stage == 8)


@robot
@pytest.mark.parametrize("cube", ["green", "red", "purple"])
def test_a_moving_or_held_stack_is_no_success(env, monkeypatch, cube):
    task = arranged(env, GREEN + UP, GREEN + 2 * UP)
    getattr(task, cube).set_linear_velocity([0.05, 0, 0])
    assert task.evaluate()["stage"].item() == 7
    task = arranged(env, GREEN + UP, GREEN + 2 * UP)
    assert task.evaluate()["success"].item()
    monkeypatch.setattr(task, "_holds", lambda other, *_: torch.tensor([other.name == cube]))
    assert task.evaluate()["stage"].item() == (3 if cube == "red" else 7)


@robot
def test_the_script_stacks_the_cubes_and_no_stage_pays_more_than_a_later_one(env):
    successes, paid = 0, [[] for _ in range(9)]
    for seed in range(1, 21):
        observation, script, truncated = env.reset(seed=seed)[0], ScriptedStacker(), False
        while not truncated:
            action = script.act(observation)
            assert action in env.action_space
            observation, reward, terminated, truncated, info = env.step(action)
            assert not terminated  # Or stopping short of the end would earn more than finishing.
            paid[env.unwrapped.simulation.task.evaluate()["stage"].item()].append(reward)
        successes += info["is_success"]
        assert all(info["stages"].values()) == info["is_success"]
    print(f"{successes} of 20")
    assert successes >= 15
    assert all(max(paid[stage]) < min(paid[stage + 1]) for stage in range(8))


def children():
    return [process.pid for process in multiprocessing.active_children()]


@robot
def test_both_backends_give_the_same_steps_and_the_true_last_observation(env):
    """The gpu backend's class runs here on ManiSkill's CPU simulator, which has the same interface."""
    actions = np.random.default_rng(0).uniform(-1, 1, (4, 2, 4)).astype(np.float32)
    with closing(make_batched_stack_threecube_env(num_envs=2, max_episode_steps=3)) as workers:
        pids = children()
        assert len(pids) == 2 and single_action_space(workers) == env.action_space
        cpu = [workers.reset(seed=[5, 6]), *map(workers.step, actions)]
    assert not any(map(alive, pids))
    arguments = env.unwrapped.arguments | {"reward_mode": "normalized_dense"}
    with closing(OneSimulator(1, 3, arguments)) as simulator:
        gpu = [simulator.reset(seed=5), *map(simulator.step, actions[:, :1])]

    def first_copy(tree):
        if isinstance(tree, dict):
            return {key: first_copy(value) for key, value in tree.items()}
        return tree.dtype, tree.shape[1:], np.asarray(tree[0]).tolist()

    assert cpu[0][0].shape == (2, *env.observation_space.shape)
    assert [list(map(first_copy, step)) for step in cpu] == [list(map(first_copy, step)) for step in gpu]
    assert [step[3].tolist() for step in cpu[1:]] == [[False] * 2, [False] * 2, [True] * 2, [False] * 2]
    env.reset(seed=6)
    last = [env.step(action)[0] for action in actions[:3, 1]][-1]
    assert cpu[3][4]["final_obs"][1] == approx(last, abs=1e-5)
    assert cpu[3][0][1] == approx(env.reset()[0], abs=1e-5)


@robot
@pytest.mark.filterwarnings("ignore:.*(Worker|Traceback|Raising)")
@pytest.mark.parametrize("trouble", ["error", "kill", "interrupt"])
def test_trouble_ends_every_worker(trouble, monkeypatch):
    workers = make_batched_stack_threecube_env(num_envs=2)
    workers.reset(seed=0)
    pids, actions = children(), np.zeros((2, 7 if trouble == "error" else 4), np.float32)
    if trouble == "kill":
        os.kill(pids[0], signal.SIGKILL)
    if trouble == "interrupt":  # Not the signal itself, which a job in the background ignores.
        monkeypatch.setattr(workers, "step_wait", lambda: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises({"error": AssertionError, "kill": SimError, "interrupt": KeyboardInterrupt}[trouble]):
        workers.step(actions)
    assert len(pids) == 2 and not any(map(alive, pids))


@robot
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_main_py_leaves_no_worker_behind(number):
    flags = as_flags(small("sac", env="PushCube-v1", steps=10**6, n_envs=2, eval_every=0, out="run"))
    with started(
        sys.executable, ROOT / "algos/sac/main.py", *flags, "--quiet", stderr=subprocess.PIPE
    ) as run:
        log = RunFolder(Path("run")).episodes
        wait_for(lambda: log.exists() and len(log.read_text().splitlines()) > 2, 200)
        pids = [child.pid for child in psutil.Process(run.pid).children()]
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)  # Ctrl-C goes to them all.
        message = run.communicate(timeout=60)[1]
    assert len(pids) >= 2
    wait_for(lambda: not any(map(alive, pids)))
    if number == signal.SIGINT:
        assert run.returncode == 130 and "Traceback" not in message
        logged = int(log.read_text().splitlines()[-1].split(",")[1])
        assert load_tree(Path("run/models/checkpoint.safetensors"))["steps"] >= logged > 0


@robot
def test_sac_stores_the_true_last_observations_and_resumes(cli):
    settings = {"n_envs": 2, "max_episode_steps": 8, "eval_every": 0, "learning_starts": 20, "lr_decay": 0}
    quick("sac", ID, out="run", steps=42, **settings)
    assert cli("resume", "run", "--steps", 64).status == 0
    whole = quick("sac", ID, out="whole", steps=64, **settings)
    assert not children()
    assert outcome("run")["model"] == outcome("whole")["model"]
    assert whole._episodes[:, 3].tolist() == [8] * 8

    rows = dict(
        load_tree(Path("whole/models/checkpoint.safetensors"))["agent"]["replay"]["state_dict"]["dict"]
    )["rows"]
    size = whole._env.observation_space.shape[0]
    state, next_state = rows[:, :size], rows[:, size : 2 * size]
    assert (next_state[:-2] == state[2:]).all(axis=1).tolist() == [row % 16 < 14 for row in range(62)]
    assert next_state[:, 25:27] == approx(state[:, 25:27], abs=0.03)  # The green cube never jumps.
    assert not rows[:, -2].any()


@robot
def test_ppo_trains_and_the_stages_are_reported(cli):
    quick("ppo", ID, out="run", steps=64, n_envs=2, max_episode_steps=8)
    summary = json.loads(Path("run/results/summary.json").read_text())
    assert (summary["steps"], summary["success_rate"], len(summary["stages"])) == (64, 0, 8)
    assert (
        "success" in (text := zoo.compare("run").text) and "ppo reaches: reach red 0%, grasp red 0%" in text
    )
    assert "Stages reached: reach red 0%" in cli("eval", "run").out


@robot
def test_maniskills_own_tasks_are_found_by_id():
    from mani_skill.utils.registration import REGISTERED_ENVS

    assert (
        all(is_task(name) for name in ("PokeCube-v1", "LiftPegUpright-v1"))
        and "PokeCube-v1" in REGISTERED_ENVS
    )
    assert not is_task("PokeCube-v9")
    assert quick("random_agent", "PokeCube-v1", steps=1, eval_every=0)._episodes[:, 3].tolist() == [50]


@robot
def test_wrong_requests_are_refused(refused, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    for argument, message in [
        ("sim_backend=gpu", "Use sim_backend=cpu"),
        ("sim_backend=tpu", "must be cpu or gpu"),
        ("obs_mode=rgb", "must be state"),
        ("control_mode=wave", "pd_ee_delta_pos"),
        ("reward_mode=kind", "Unsupported reward mode"),
    ]:
        assert message in refused("train", "sac", "--env", ID, "--env-args", argument)
    for arguments in ({"sim_backend": "gpu", "num_envs": 64}, {"num_envs": 0}, {"env_id": "CartPole-v1"}):
        with pytest.raises(BadInput):
            make_batched_stack_threecube_env(**arguments)
    with pytest.warns(UserWarning, match="starts 32 processes"), pytest.raises(BadInput):
        make_batched_stack_threecube_env(num_envs=32, obs_mode="rgb")
    assert not children()


@robot
def test_watch_shows_the_arm_or_says_what_to_install(env):
    result = run_process(*ZOO, "watch", "--env", ID, "--max-episode-steps", 2, "--out", "arm.gif")
    if can_render():
        assert result.returncode == 0 and Path("arm.gif").stat().st_size > 10_000
    else:
        assert result.returncode == 2 and "Mesa 25" in result.stderr and "Traceback" not in result.stderr
