"""Data from other programs is read as it is, and scored in the environment that it names."""

import json
import signal
from pathlib import Path

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest
from gymnasium import wrappers

import zoo
from envs.scripted import balance_pole
from tests.common.data.test_datasets import CLONE, data_of, local_datasets  # noqa: F401
from tests.helpers import ZOO, quick, started, wait_for

HERE = Path(__file__)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari", "ignore:.*has no time limit")


def collect(env, name="set-v0", **options):
    collector = minari.DataCollector(env, observation_space=options.pop("observation_space", None))
    collector.action_space.seed(0)
    for seed in range(2):
        collector.reset(seed=seed)
        for _ in range(5):
            collector.step(collector.action_space.sample())
    dataset = collector.create_dataset(name, **options)
    collector.close()
    return dataset


def test_the_evaluation_environment_is_minaris_own():
    scorer = gym.make("Pendulum-v1", max_episode_steps=20, g=9.0)
    dataset = collect(gym.make("Pendulum-v1", max_episode_steps=10**6), eval_env=scorer)
    theirs, run = dataset.recover_environment(eval_env=True), quick("behavior_cloning", dataset="set-v0")
    assert (run._env.time_limit, run._env.raw.unwrapped.g) == (theirs.spec.max_episode_steps, 9)


def test_a_maze_of_gymnasium_robotics_keeps_its_evaluation_map():
    name, walls = "gymnasium_robotics:PointMaze_UMaze-v3", [[1, 1, 1, 1], [1, "r", "g", 1], [1, 1, 1, 1]]
    scorer = gym.make(name, maze_map=walls, max_episode_steps=6)
    collect(gym.make(name, max_episode_steps=10**6), eval_env=scorer)
    run = quick("behavior_cloning", name, dataset="set-v0")
    assert (run._env.raw.unwrapped.maze.maze_map, run._env.time_limit) == (walls, 6)
    assert "success_rate" in run.summary  # It reports `success`.


class Ends(gym.Env):
    """One step. `goal` says which action pays."""

    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, goal=1):
        self.goal = goal

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, float(action == self.goal), True, False, {}

    def scripted_action(self, observation):
        return self.goal


def test_naming_the_same_environment_keeps_its_arguments_and_limit(cli):
    env = f"{HERE}:Ends"
    cli("record", "scripted", "--env", env, "--env-args", "goal=0", "--max-episode-steps", 20, "--out", "set")
    for named in (env, Ends):
        run = quick("behavior_cloning", named, dataset="set", steps=4000)
        assert (run.summary["eval_mean"], run.config.max_episode_steps) == (1, 20)


def test_gymnasiums_own_wrappers_are_applied():
    env = wrappers.FrameStackObservation(wrappers.RescaleAction(gym.make("Pendulum-v1"), 0.0, 1.0), 2)
    dataset = collect(wrappers.RecordEpisodeStatistics(env))
    ours, theirs = quick("behavior_cloning", dataset="set-v0")._env.raw, dataset.recover_environment()
    ours.reset(seed=3), theirs.reset(seed=3)
    assert np.array_equal(ours.step(np.float32([0.2]))[0], theirs.step(np.float32([0.2]))[0])


class Doubled(gym.ObservationWrapper):
    def observation(self, observation):
        return 2 * observation


@pytest.mark.parametrize(
    ("wrapper", "message"),
    [(Doubled, "never runs code"), (wrappers.NormalizeObservation, "running statistics")],
)
@pytest.mark.filterwarnings("ignore")
def test_any_other_wrapper_is_refused(refused, wrapper, message):
    collect(wrapper(gym.make("Pendulum-v1")))
    assert message in refused("train", "behavior_cloning", "--dataset", "set-v0")


def test_a_wrapper_that_the_data_lack_is_applied_to_them_or_refused(refused):
    collect(gym.make("Pendulum-v1"))
    plain, doubled = data_of(dataset="set-v0"), data_of(dataset="set-v0", wrapper=f"{HERE}:Doubled")
    assert np.array_equal(doubled.state, 2 * plain.state)
    words = ("--dataset", "set-v0", "--wrapper", "DelayObservation(delay=1)")
    assert "cannot be applied" in refused("train", "behavior_cloning", *words)


def test_data_from_another_environment_needs_the_users_word(cli, refused):
    cli("record", "scripted", "--env", "CartPole-v0", "--episodes", 1, "--out", "set")
    assert "--transfer" in refused(*CLONE, "--env", "CartPole-v1")
    assert cli(*CLONE, "--env", "CartPole-v1", "--transfer").status == 0


@pytest.mark.parametrize("env", ["MinAtar/Breakout-v1", "MiniGrid-Empty-5x5-v0"])
def test_a_recorded_game_opens_with_no_other_flag(cli, env):
    assert cli("record", "random", "--env", env, "--episodes", 1, "--out", "set").status == 0
    assert cli(*CLONE).status == 0
    assert minari.MinariDataset("set/data").recover_environment().reset()[0].dtype == bool


def test_minigrid_data_with_a_mission_opens_with_no_other_flag():
    env = gym.make("minigrid:MiniGrid-Empty-5x5-v0")
    mission = gym.spaces.Text(99, charset="abcdefghijklmnopqrstuvwxyz ")
    collect(env, observation_space=gym.spaces.Dict(dict(env.observation_space) | {"mission": mission}))
    run = quick("behavior_cloning", dataset="set-v0", steps=40)
    assert np.array_equal(data_of(dataset="set-v0").state[0], run._env.reset(seed=0)[0])


@pytest.fixture
def arrays():
    """Two CartPole episodes that are truncated after 30 steps, and one that falls."""
    env, rows = gym.make("CartPole-v1", max_episode_steps=30), []
    for seed in range(3):
        (state, _), done = env.reset(seed=seed), False
        while not done:
            action = balance_pole(state) if seed < 2 else 0
            following, reward, terminated, truncated, _ = env.step(action)
            rows.append((state, action, reward, terminated, truncated, following))
            state, done = following, terminated or truncated
    names = ("observations", "actions", "rewards", "terminals", "timeouts", "next_observations")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def store(form, arrays):
    if form == "set.npz":
        np.savez(form, **arrays)
    elif form == "set.hdf5":
        with h5py.File(form, "w") as file:
            file.update(arrays)
    else:
        columns = [arrays[name] for name in list(arrays)[:5]]
        zoo.save_dataset(form, *columns, env="CartPole-v1", next_observations=arrays.get("next_observations"))


@pytest.mark.parametrize("form", ["set.npz", "set.hdf5", "set"])
@pytest.mark.parametrize("whole", [True, False])
def test_flat_arrays_give_every_step_and_no_false_transition(arrays, form, whole):
    following = arrays["next_observations"] if whole else arrays.pop("next_observations")
    store(form, arrays)
    data, steps = data_of(dataset=form, env="CartPole-v1"), len(following)
    assert data.returns.tolist() == [30, 30, steps - 60]
    assert np.array_equal(data.state, arrays["observations"]) and data.terminated.sum() == 1
    batch = data.sample(2000, np.random.default_rng(0), "cpu")
    rows = [arrays["observations"].tolist().index(state) for state in batch.state.tolist()]
    assert len(set(rows)) == (steps if whole else steps - 2)
    assert np.array_equal(batch.next_state[~batch.terminated], following[rows][~batch.terminated])


def test_other_layouts_are_told_what_to_give(refused, arrays):
    np.savez("other.npz", obs=arrays["observations"], actions=arrays["actions"])
    Path("other.csv").write_text("x,action\n1,0\n")
    for name in ("other.npz", "other.csv"):
        message = refused("train", "behavior_cloning", "--dataset", name)
        assert "terminals, timeouts" in message and "zoo.save_dataset" in message
    store("set.npz", arrays)
    assert "Name it with --env" in refused("train", "behavior_cloning", "--dataset", "set.npz")
    assert "shape (4,)" in refused("train", "iql", "--dataset", "set.npz", "--env", "Pendulum-v1")
    with pytest.raises(zoo.UsageError, match="a row for each step"):
        store("set", arrays | {"actions": arrays["actions"][1:]})
    assert not Path("set").exists()


def test_minari_opens_a_saved_data_set(arrays):
    store("set", arrays)
    dataset = minari.MinariDataset("set/data")
    assert np.array_equal(dataset[0].observations[1:], arrays["next_observations"][:30])
    assert json.loads(dataset.env_spec.to_json())["id"] == "CartPole-v1"


def test_a_recording_that_cannot_be_made_leaves_nothing(refused):
    Path("file").touch()
    assert "Cannot make" in refused("record", "random", "--env", "CartPole-v1", "--out", "file/d")
    words = ("record", "random", "--env", "CartPole-v1", "--episodes", 10**6, "--quiet", "--out", "set")
    with started(*ZOO, *words) as process:
        wait_for(lambda: list(Path().glob(".recording-*/data/*.hdf5")))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    assert [path.name for path in Path().iterdir()] == ["file"]
