"""An environment is the same for every algorithm and every command."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from common.errors import ZooWarning
from common.runner.folder.run_folder import RunFolder
from common.runner.loading.algorithm import find_algorithm
from common.runner.loading.description import SETTINGS
from common.runner.loading.packages import register_package
from common.runner.storage.paths import expanded, shortened
from common.runner.storage.records import from_stored, to_json, to_stored
from common.utils import make_config, make_env
from tests.helpers import ALGOS, edit_json, files_of, quick
from tests.user_envs import Counting

HERE = Path(__file__)
pytestmark = pytest.mark.filterwarnings("ignore:.*has no time limit", "ignore::UserWarning:minari")


class Season(gym.Env):
    """Terminates after 1,200 to 1,500 steps, and pays only then."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.np_random.integers(1200, 1500)
        return 0, {}

    def step(self, action):
        self.left -= 1
        return 0, float(self.left == 0), self.left == 0, False, {}


def test_a_task_that_ends_by_itself_is_not_cut_short():
    assert quick("q_learning", Season, episodes=2, eval_every=0).summary["eval_mean"] == 1


@pytest.mark.parametrize(
    ("names", "arguments", "limit", "wrappers"),
    [
        (["MinAtar/Breakout-v1", "minatar.gym:MinAtar/Breakout-v1"], {}, 10_000, 0),
        (["ALE/Pong-v5", "ale_py:ALE/Pong-v5"], {}, 27_000, 3),
        (["ALE/Pong-v5", "ale_py:ALE/Pong-v5"], {"obs_type": "ram"}, 27_000, 0),
        (["MiniGrid-Empty-5x5-v0", "minigrid:MiniGrid-Empty-5x5-v0"], {}, None, 1),
    ],
)
def test_a_game_has_one_limit_and_one_set_of_wrappers(names, arguments, limit, wrappers):
    configs = [
        make_config(algo, env=name, env_args=arguments)
        for algo in ("pqn", "trpo", "random_agent")
        for name in names
    ]
    assert len({str([getattr(config, name) for name in SETTINGS]) for config in configs}) == 1
    assert (configs[0].max_episode_steps, len(configs[0].wrapper)) == (limit, wrappers)


def test_a_factory_gets_its_games_limit():
    register_package("MinAtar/Breakout-v1")
    assert make_env(make_config("trpo"), lambda: gym.make("MinAtar/Breakout-v1")).time_limit == 10_000


def test_no_preset_changes_its_task():
    for algo in ALGOS:
        for preset in find_algorithm(algo).presets.values():
            assert not preset.keys() & set(SETTINGS), algo


def test_a_runs_config_keeps_its_limit_for_its_own_environment_alone():
    quick("sarsa", "Taxi-v4", max_episode_steps=7, out="run")
    again = zoo.train("sarsa", "zoo/CliffWalking-v0", config="run/config.json", save=False, quiet=True)
    assert again.config.max_episode_steps == 200


def test_a_mission_that_varies_is_not_dropped(refused):
    assert "The mission of BabyAI-GoToLocal-v0 varies" in refused(
        "train", "ppo", "--env", "BabyAI-GoToLocal-v0"
    )
    assert make_config("ppo", env="BabyAI-GoToLocal-v0", wrapper="OneHotCells").wrapper == ("OneHotCells",)


@pytest.mark.parametrize(
    ("algo", "env", "arguments"),
    [("dyna_q", "zoo/BlockingMaze-v0", {"change_at": 100}), ("bandit", "zoo/Bandit-v0", {"drift": 0.1})],
)
def test_a_recording_and_a_clone_are_in_the_runs_world(cli, algo, env, arguments):
    run = quick(algo, env, env_args=arguments, max_episode_steps=40, out="run")
    stored = to_json(zoo.load("run")._env.tracker.statistics.world)
    assert stored != to_json(make_env(run.config).tracker.statistics.world)
    assert cli("record", "run", "--episodes", 2, "--seed", 5, "--out", "set").status == 0
    for source in ({"dataset": "set"}, {"expert": "run"}):
        clone = quick("behavior_cloning", seed=7, steps=40, **source)
        assert (clone.config.env, to_json(clone._env.tracker.statistics.world)) == (env, stored)


def test_a_drifting_bandit_is_recorded_with_the_arms_that_it_ended_with(cli):
    quick("bandit", env_args={"drift": 1.0}, out="run")
    run = zoo.load("run")
    cli("record", "run", "--episodes", 100, "--out", "set")
    rewards = [episode.rewards[0] for episode in minari.MinariDataset("set/data")]
    mean = run._env.raw.unwrapped.means[run.act(0)]
    assert abs(mean) > 3 and np.mean(rewards) == pytest.approx(mean, abs=0.4)  # Four standard errors.


class Camera(Counting):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, shape, names=None):
        super().__init__()
        assert (type(shape), names) in ((tuple, None), (tuple, {1: ("a",)}))

    def render(self):
        return np.zeros((8, 8, 3), np.uint8)


def test_arguments_keep_their_types_in_every_command(cli):
    env = ["--env", f"{HERE}:Camera"]
    arguments = ["--env-args", "shape=(12, 8)", "names={1: ('a',)}", "--max-episode-steps", 3]
    assert cli("train", "sarsa", *env, *arguments, "--steps", 9, "--out", "run").status == 0
    for words in (["eval"], ["watch"], ["resume", "--steps", 20], ["record", "--out", "set"]):
        assert cli(words[0], "run", *env, *words[1:]).status == 0
    assert zoo.load("run", env=env[1]).config.env_args["shape"] == (12, 8)
    assert quick("behavior_cloning", env[1], dataset="set").config.env_args["shape"] == (12, 8)


keys = st.integers() | st.text() | st.tuples(st.integers())
texts = st.lists(st.sampled_from(["$", "HOME", "FOLDER", "/", "..", "x y", "'", ":"])).map("".join)
values = st.recursive(
    st.none() | keys | texts | st.floats(allow_nan=False),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys | texts, inner),
    max_leaves=8,
)


@given(values)
def test_any_plain_argument_comes_back_from_json(value):
    settings, path = {"env_args": {"x": value}}, Path("run/config.json")
    assert from_stored(json.loads(to_json(to_stored(settings, path))), path) == settings


class Weighted(gym.RewardWrapper):
    """As MO-Gymnasium's LinearReward, it needs an array."""

    def __init__(self, env, weight: np.ndarray = None, size=(1,)):
        super().__init__(env)
        self.weight = weight.reshape(size + ())  # noqa: RUF005

    def reward(self, reward):
        return float(self.weight.sum())


def test_a_list_becomes_the_array_or_tuple_that_a_constructor_declares():
    wrapper = f"{HERE}:Weighted(weight=[0.5, 0.25], size=[2, 1])"
    assert quick("random_agent", "Pendulum-v1", wrapper=wrapper, max_episode_steps=4).rewards[0] == 3


def test_an_installed_wrappers_refusal_is_one_line(refused):
    wrapper = "gymnasium.wrappers.transform_action:RescaleAction(min_action=1, max_action=0)"
    assert "cannot wrap" in refused("train", "ppo", "--env", "Pendulum-v1", "--wrapper", wrapper)


def test_a_planner_refuses_a_wrapper_that_its_model_lacks(refused):
    assert "knows nothing of" in refused("train", "value_iteration", "--wrapper", "ClipReward(min_reward=0)")


def test_nothing_in_a_run_or_a_data_set_says_where_it_was_made(cli, tmp_path, monkeypatch):
    Path("mine.py").write_text(
        "import gymnasium as gym\n"
        "from envs.maze import Maze\n"
        "class Same(gym.Wrapper): pass\n"
        "class Broken(Maze):\n"
        "    calls = 0\n"
        "    def step(self, action):\n"
        "        self.calls += 1\n"
        "        return super().step(action) if self.calls < 30 else open(__file__ + 'x')\n"
    )
    Path("maze.txt").write_text("S.F\n")
    cli("new", "copy", "--from", "sarsa")
    env = {"env_args": {"maze": str(tmp_path / "maze.txt")}, "max_episode_steps": 9}
    own = {"wrapper": f"{tmp_path}/mine.py:Same"}
    quick(tmp_path / "copy", f"{tmp_path}/mine.py:Maze", out="out/own", **env, **own)
    quick("sarsa", "zoo/DynaMaze-v0", out="out/teacher", **env)
    cli("record", tmp_path / "out/teacher", "--episodes", 1, "--out", "out/set")
    quick("behavior_cloning", dataset="out/set", out="out/clone", steps=40)
    quick("dagger", expert="out/teacher", out="out/pupil", steps=9)
    with pytest.raises(zoo.RunError):
        quick("sarsa", f"{tmp_path}/mine.py:Broken", out="out/failed", **env)
    assert "mine.py" in Path("out/failed/results/failure.txt").read_text()
    assert not [path for path, content in files_of("out").items() if tmp_path.name.encode() in content]

    monkeypatch.chdir("out/set")
    named = ["--algo", "../../copy", "--env", "../../mine.py:Maze", "--wrapper", "../../mine.py:Same"]
    assert cli("eval", "../own", *named).status == cli("resume", "../clone", "--updates", 9).status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="These are POSIX paths.")
@pytest.mark.parametrize(
    ("text", "folder", "stored"),
    [
        ("/home/me/lab/a b.py:Env", "/home/me/lab/run", "$FOLDER/../a b.py:Env"),
        ("/home/me/data", "/home/run", "$HOME/data"),
        ("python /home/me/sim.py /home/me/x", "/runs/1", "python $HOME/sim.py $HOME/x"),
        ("RecordVideo(video_folder='/home/me/v')", "/runs/1", "RecordVideo(video_folder='$HOME/v')"),
        ("/robot/cmd_vel", "/runs/1", "/robot/cmd_vel"),
        ("/dev/null", "/runs/1", "$FOLDER/../../dev/null"),
        ("costs $HOME", "/runs/1", "costs $$HOME"),
    ],
)
def test_a_path_is_stored_without_the_users_name(monkeypatch, text, folder, stored):
    monkeypatch.setenv("HOME", "/home/me")
    assert (shortened(text, Path(folder)), expanded(stored, Path(folder))) == (stored, text)


@pytest.mark.parametrize(
    ("algo", "env", "package"),
    [("random_agent", "InvertedPendulum-v5", "mujoco"), ("random_agent", "MinAtar/Breakout-v1", "minatar")],
)
def test_a_resume_names_the_package_that_has_changed(cli, algo, env, package):
    quick(algo, env, out="run", steps=20)
    versions = RunFolder("run").read_record()["versions"]
    edit_json("run/config.json", versions=versions | {package: "0.1"})
    with pytest.warns(ZooWarning, match=f"not exact.*{package} {versions[package]} for 0.1"):
        cli("resume", "run", "--steps", 400)


def test_atari_and_language_models_record_their_packages():
    assert "ale-py" in quick("random_agent", "ALE/Pong-v5", steps=2, max_episode_steps=2)._record["versions"]
    assert {"transformers", "peft"} <= quick("grpo", steps=8)._record["versions"].keys()
