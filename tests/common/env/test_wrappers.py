"""`--wrapper`, and wrappers inside a factory."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import ClipReward, NormalizeObservation, TimeLimit
from pytest import approx

import zoo
from common import utils
from common.errors import ZooWarning
from common.runner.folder.run_folder import RunFolder
from common.runner.loading.algorithm import find_algorithm
from common.runner.storage.files import load_tree, save_tree
from tests.helpers import ENVS, as_flags, edit_json, outcome, quick, small, thorough
from tests.user_envs import Counting, Large
from zoo._check.parents import check_of
from zoo._sweep import remote, worker
from zoo._sweep.plan import plan

pytestmark = pytest.mark.filterwarnings("ignore:.*has no time limit")

COUNTING = f"{ENVS}:Counting"
SCALE = """
import gymnasium as gym
from unit import UNIT

class Scale(gym.RewardWrapper):
    def __init__(self, env, by=2):
        super().__init__(env)
        self.by = by

    def reward(self, reward):
        return reward * self.by * UNIT
"""


@pytest.fixture
def scale():
    Path("lab").mkdir()
    Path("lab/scale.py").write_text(SCALE)
    Path("lab/unit.py").write_text("UNIT = 10\n")
    return "lab/scale.py:Scale"


def record(path):
    return json.loads(Path(path, "config.json").read_text())


def test_wrappers_apply_innermost_first_and_are_stored_in_one_spelling(cli, scale):
    clip = "gymnasium.wrappers:ClipReward( min_reward=0,max_reward=4 )"
    words = ["train", "sarsa", "--env", COUNTING, "--steps", 9, "--wrapper"]
    assert "Score: 12 " in cli(*words, scale, clip, "--out", "run").out  # 3 × min(20, 4)
    assert "Score: 60 " in cli(*words, clip, "--wrapper", scale).out  # 3 × 20
    assert record("run")["wrapper"] == [scale, "ClipReward(max_reward=4, min_reward=0)"]


def test_a_wrapper_from_python_or_a_file_of_settings():
    Path("mine.toml").write_text('wrapper = "ClipReward(min_reward=0, max_reward=0.5)"\n')
    assert quick("sarsa", Counting, config="mine.toml").summary["eval_mean"] == 1.5
    assert quick("dqn", wrapper=NormalizeObservation).config.wrapper == ("NormalizeObservation",)
    with pytest.raises(zoo.UsageError, match="has none"):
        quick("sarsa", wrapper=lambda env: env)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("FrameStack(stack_size=2)", "Did you mean FrameStackObservation?"),
        ("vector", "gymnasium.wrappers has no vector"),
        ("FrameStackObservation(size=2)", "It takes: stack_size, padding_type"),
        ("FrameStackObservation(stack_size=-2)", "cannot wrap this environment"),
        ("TimeLimit(max_episode_steps=open('made', 'w').write(''))", "must be literal values"),
        ("TimeLimit(**{'max_episode_steps': 3})", "must be literal values"),
        ("TimeLimit(3)(4)", "must be literal values"),
        ("TransformReward(func='abs')", "needs a function"),
        ("FlattenObservation ClipAction", "takes Name, module:Name or file.py:Name"),
        ("nowhere.py:Scale", "There is no file"),
        ("json:Scale", "defines no wrapper Scale"),
    ],
)
def test_a_wrong_wrapper_is_refused(refused, spec, words):
    assert words in refused("train", "dqn", "--wrapper", spec)


def test_the_users_own_wrapper_must_be_named_again(cli, refused, scale):
    quick("sarsa", wrapper=["TimeLimit(max_episode_steps=2)", f"{scale}(by=3)"], out="run")
    for words in (["eval", "run"], ["resume", "run"], ["watch", "run"]):
        assert f"--wrapper '{Path.cwd()}/{scale}(by=3)'" in refused(*words)
    assert "--wrapper" in refused("train", "sarsa", "--config", "run/config.json")
    with pytest.raises(zoo.UsageError, match="never runs code"):
        zoo.load("run")

    Path("lab").rename("moved")
    moved = "moved/scale.py:Scale"
    assert "Score: -60 " in cli("eval", "run", "--wrapper", moved).out  # Two steps of −1 × 3 × 10.
    assert cli("resume", "run", "--wrapper", moved, "--steps", 400).status == 0
    assert "can only go on with that" in refused("resume", "run", "--wrapper", f"{moved}(by=4)")
    Path("moved/unit.py").write_text("UNIT = 100\n")
    with pytest.warns(ZooWarning, match="a file of the environment has changed"):
        assert "Score: -600 " in cli("eval", "run", "--wrapper", moved).out


@pytest.mark.parametrize("spec", ["planted.py:Any", "planted:Any", "RecordVideo(video_folder='made')"])
def test_a_run_folder_chooses_no_code(refused, spec):
    quick("sarsa", out="run")
    Path("planted.py").write_text("open('made', 'w')\n")
    edit_json("run/config.json", wrapper=[spec])
    assert "never runs code" in refused("eval", "run")


def test_a_worker_on_another_computer_gets_the_wrappers_files(scale):
    settings = {"env": COUNTING, "steps": 9, "wrapper": [f"{scale}(by=5)"]}
    (job,) = plan(["sarsa"], range(1, 2), settings, {}, None)
    Path("lab").rename("out of reach")
    worker.train(remote._unpack(job, Path("far").resolve()), Path("run"), lambda _: None)
    files = remote._pack(job, RunFolder("run"))
    assert json.loads(files["results/summary.json"])["eval_mean"] == 3 * 5 * 10
    assert list(job.origin["wrapper"]) == settings["wrapper"]


def test_vary_does_not_split_a_wrapper_at_its_commas(refused):
    message = refused("sweep", "sarsa", "--workers", 1, "--vary", "wrapper=none,ClipReward(low=0,high=1)")
    assert "Wrong arguments for --wrapper ClipReward(high=1, low=0)" in message


def test_wrapped_runs_stand_in_a_panel_of_their_own():
    clip = "ClipReward(max_reward=0, min_reward=-2)"
    for job in plan(["sarsa"], range(1, 2), {"steps": 50}, {"wrapper": ["none", clip]}, None):
        worker.train(job, Path("sweep", job.place), lambda _: None)
    titles = sorted(axes.get_title() for axes in zoo.compare(["sweep"]).figure.axes if axes.get_title())
    assert titles == ["zoo/CliffWalking-v0", f"zoo/CliffWalking-v0 wrapper={clip}"]
    optima = {
        bool(each["wrapper"]): each["optimum"] for each in map(record, Path("sweep").glob("*/*/*/seed1"))
    }
    assert optima == {False: -13, True: None}


@pytest.mark.parametrize(
    ("env", "wrapper", "threshold"),
    [
        ("CartPole-v1", ["NormalizeObservation", "NormalizeReward", "TimeAwareObservation"], 475),
        ("CartPole-v1", "ClipReward(max_reward=0.5)", None),
        (lambda: NormalizeObservation(gym.make("CartPole-v1")), (), 475),
        (lambda: ClipReward(gym.make("CartPole-v1"), 0, 0.5), (), None),
    ],
)
def test_cartpole_keeps_its_preset_and_its_threshold_only_with_its_rewards(env, wrapper, threshold):
    run = quick("dqn", env, wrapper=wrapper, out="run")
    assert run.config.lr == find_algorithm("dqn").presets["CartPole-v1"]["lr"] != type(run.config).lr
    assert (record("run")["env_preset"], record("run")["threshold"]) == ("CartPole-v1", threshold)


def test_a_run_says_which_preset_it_uses(cli):
    Path("mine.py").write_text("import gymnasium\ndef make():\n    return gymnasium.make('CartPole-v1')\n")
    for env, preset in (("mine.py:make", "CartPole-v1"), (COUNTING, "none")):
        assert f"Preset: {preset}\n" in cli("train", "dqn", "--env", env, *as_flags(small("dqn"))).out


class Clock(gym.Env):
    """Shows 1,000 at the start and 1,002 after its one step."""

    observation_space, action_space = gym.spaces.Box(0, 2000, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.float32([1000]), {}

    def step(self, action):
        return np.float32([1002]), 7.0, True, False, {}


def watching(agent_class, monkeypatch):
    seen, act = [], agent_class.act
    monkeypatch.setattr(agent_class, "act", lambda self, state: seen.append(state[0]) or act(self, state))
    return seen


@pytest.mark.filterwarnings("error:An inner TimeLimit")
@pytest.mark.parametrize("algo", ["dqn", "ppo"])
@pytest.mark.parametrize("in_factory", [False, True])
def test_evaluation_and_a_loaded_run_use_the_statistics_of_training(algo, in_factory, monkeypatch):
    env = (lambda: NormalizeObservation(Clock())) if in_factory else Clock
    wrapper = () if in_factory else "NormalizeObservation"
    seen = watching(find_algorithm(algo).agent_class, monkeypatch)
    trained = quick(algo, env, wrapper=wrapper, keep="last", eval_episodes=5, out="run")
    # The mean is 1,001 and the variance 1, but for Gymnasium's prior: a count of 0.0001 at 0, for each.
    copies = getattr(trained.config, "n_envs", 1)
    ends = trained.summary["steps"]
    starts = ends + (copies if algo == "ppo" else 0)
    values, weights = np.array([0, 1000, 1002]), np.array([1e-4 * copies, starts, ends])
    mean = np.average(values, weights=weights)
    expected = (1000 - mean) / np.average((values - mean) ** 2, weights=weights) ** 0.5
    assert len(set(seen[-5:])) == 1 and seen[-1] == approx(expected, abs=0.01)

    final = seen[-1]
    for run in (trained, zoo.load("run", env=env)):
        for _ in range(3):
            run.act(run.normalize(np.float32([1000])) if in_factory else np.float32([1000]))
            assert seen[-1] == final


def test_the_best_model_keeps_the_statistics_that_it_was_evaluated_with(cli):
    run = quick("dqn", wrapper="NormalizeObservation", keep="best", steps=1200, eval_every=100, out="run")
    best = max(reversed(run._evaluations), key=lambda evaluation: evaluation["mean"])["step"]
    assert best < run.summary["steps"]
    observations = best + (run._episodes[:, 1] <= best).sum()  # One for each step, and one for each reset.
    assert zoo.load("run")._env.raw.obs_rms.count == approx(observations, abs=0.01)
    assert f"Score: {run.summary['eval_mean']:.4g} " in cli("eval", "run").out


def test_a_saved_agent_takes_its_statistics_to_another_environment():
    settings = check_of(find_algorithm("ppo")).settings | {"wrapper": "NormalizeObservation", "steps": 2000}
    config = utils.make_config("ppo", env=f"{ENVS}:Large", **settings)
    envs = [utils.make_env(config) for _ in range(3)]
    trained, loaded = (utils.make_agent(config, env) for env in envs[:2])
    utils.train(config, envs[0], trained)
    utils.save_agent(trained, "saved")
    utils.load_agent(loaded, "saved")
    scores = [utils.evaluate(config, *pair)[0] for pair in zip(envs, (trained, loaded, trained), strict=True)]
    assert scores[0] == scores[1] == scores[2] and np.mean(scores[0]) > 103


def test_act_takes_the_observation_before_normalisation():
    run = thorough("ppo", Large, wrapper="NormalizeObservation", normalize_observations=False)
    assert [run.act([992]), run.act([1008])] == [0, 1]
    stacked = quick("dqn", wrapper=["NormalizeObservation", "FrameStackObservation(2)"])
    with pytest.raises(zoo.UsageError, match="FrameStackObservation needs the whole episode"):
        stacked.act(np.zeros((2, 4)))


def test_scores_are_those_before_rewards_are_normalised(cli):
    run = quick("ppo", COUNTING, wrapper=["NormalizeReward", "ClipReward(max_reward=0.1)"], out="run")
    assert set(run.rewards) == {3} and run.summary["eval_mean"] == 3
    assert "Score: 3 " in cli("eval", "run", "--env", COUNTING).out


@pytest.mark.filterwarnings("error::common.errors.ZooWarning")
@pytest.mark.parametrize("algo", ["dqn", "ppo"])
def test_a_resume_with_statistics_is_exact(cli, algo, monkeypatch):
    wrapper = ["NormalizeObservation", "FrameStackObservation(3)", "NormalizeReward"]
    settings = {"wrapper": wrapper, "max_episode_steps": 11, "steps": 600, "checkpoint_seconds": 0}
    quick(algo, **settings, out="whole")

    def stop_halfway(path, tree):
        save_tree(path, tree)
        if tree["steps"] > 250:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("common.runner.runs.session.save_tree", stop_halfway)
        quick(algo, **settings, out="parts")
    assert cli("resume", "parts").status == 0
    assert outcome("parts") == outcome("whole")


def test_a_model_without_statistics_still_opens_with_a_warning():
    quick("dqn", wrapper="NormalizeObservation", out="run")
    path = Path("run/models/model.safetensors")
    save_tree(path, {name: tree for name, tree in load_tree(path).items() if name != "env.statistics"})
    with pytest.warns(ZooWarning, match="holds no statistics for NormalizeObservation"):
        assert zoo.load("run").act(np.zeros(4)) in (0, 1)


@pytest.mark.parametrize(
    ("env", "settings", "length"),
    [
        (lambda: TimeLimit(Counting(99), 20), {}, 20),
        (lambda: TimeLimit(Counting(99), 20), {"max_episode_steps": 50}, 50),
        (lambda: TimeLimit(Counting(99), 20), {"max_episode_steps": 5}, 5),
        (lambda: gym.make("MountainCar-v0"), {"max_episode_steps": 250}, 250),
        ("MountainCar-v0", {"wrapper": "TimeLimit(max_episode_steps=250)"}, 250),
        ("MountainCar-v0", {"wrapper": "TimeAwareObservation", "max_episode_steps": 250}, 250),
        ("MountainCar-v0", {"wrapper": "MaxAndSkipObservation(skip=4)"}, 200 / 4),
        ("MountainCar-v0", {"wrapper": ["MaxAndSkipObservation(skip=4)", "TimeLimit(70)"]}, 70),
    ],
)
def test_which_time_limit_holds(env, settings, length):
    run = quick("random_agent", env, episodes=2, out="run", **settings)
    assert run._episodes[:, 3].tolist() == [length, length]
    loaded = zoo.load("run", env=env)
    utils.evaluate(loaded.config, loaded._env, loaded.agent)
    assert loaded._env.tracker.tally.steps == 2 * length


def test_the_run_says_when_an_inner_time_limit_wins():
    with pytest.warns(ZooWarning, match="inner TimeLimit of 200 steps"):
        run = quick("random_agent", lambda: TimeLimit(gym.make("MountainCar-v0"), 300), episodes=1)
    assert run.config.max_episode_steps == 200
