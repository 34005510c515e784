"""Minari's data sets work here, ours work in Minari, and a bad one is refused with the cause."""

import importlib.util
import json
import shutil
from pathlib import Path

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest

import zoo
from common.errors import ZooWarning
from common.runner.folder.run_folder import RunFolder
from common.runner.runs.steps import make_agent, make_trainer
from common.utils import make_config, make_env
from envs.scripted import balance_pole, swing_up
from tests.helpers import ENVS, edit_json, outcome, quick

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")
FILE, METADATA = Path("set/data/main_data.hdf5"), Path("set/data/metadata.json")
CLONE = (
    "train",
    "behavior_cloning",
    "--dataset",
    "set",
    "--updates",
    2,
    "--eval-episodes",
    1,
    "--out",
    "run",
)


@pytest.fixture(autouse=True)
def local_datasets(monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "local"))


@pytest.fixture
def record(cli):
    def run(policy="scripted", env="Pendulum-v1", *flags, out="set"):
        words = ["--env", env, "--episodes", 3, "--max-episode-steps", 10, *flags, "--out", out]
        result = cli("record", policy, *words)
        assert result.status == 0, result
        return minari.MinariDataset(Path(out, "data"))

    return run


def data_of(**settings):
    config = make_config("behavior_cloning", **settings)
    return make_trainer(config, env := make_env(config), make_agent(config, env)).loop.first


@pytest.mark.parametrize(("env", "scale"), [("CartPole-v1", 1), ("Pendulum-v1", 2)])
def test_a_data_set_from_minaris_collector_gives_the_steps_that_were_played(env, scale):
    collector, steps = minari.DataCollector(gym.make(env, max_episode_steps=15)), []
    collector.action_space.seed(0)
    for seed in range(5):
        (state, _), done = collector.reset(seed=seed), False
        while not done:
            action = collector.action_space.sample()
            next_state, reward, terminated, truncated, _ = collector.step(action)
            steps.append((state, action / scale, reward, next_state, terminated))
            state, done = next_state, terminated or truncated
    collector.create_dataset("mine/play-v0")
    collector.close()

    data = data_of(dataset="mine/play-v0")
    columns = data.state, data.action, data.reward, data.next_state, data.terminated
    for found, played in zip(columns, zip(*steps, strict=True), strict=True):
        assert np.allclose(found, played)
    assert len(data.returns) == 5 and data.terminated.any() == (env == "CartPole-v1")
    run = quick("behavior_cloning", dataset="mine/play-v0", out="run")
    assert (run.config.env, run.config.max_episode_steps) == (env, 15)
    assert RunFolder("run").read_record()["learned_from"]["steps"] == len(steps)


@pytest.mark.parametrize("env", ["Pendulum-v1", "Blackjack-v1", "Taxi-v4"])
def test_minari_opens_a_recording_and_its_episodes_replay(record, env):
    record("random", env, out="local/ours-v0")
    dataset = minari.load_dataset("ours-v0")
    again = dataset.recover_environment()
    assert dataset.total_episodes == 3
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        observations = np.transpose(episode.observations) if env == "Blackjack-v1" else episode.observations
        assert np.array_equal(again.reset(seed=int(about["seed"]))[0], observations[0])
        for t, action in enumerate(episode.actions):
            observation, reward, terminated, truncated, _ = again.step(action)
            assert np.array_equal(observation, observations[t + 1]) and reward == episode.rewards[t]
            assert (terminated, terminated or truncated) == (episode.terminations[t], t == len(episode) - 1)


def test_noise_changes_what_is_played_and_not_the_label(record):
    record("scripted", "Pendulum-v1", "--noise", 0.3)
    data = data_of(dataset="set")
    assert np.allclose(data.label, [swing_up(state) / 2 for state in data.state], atol=1e-6)
    assert 0.05 < np.std(data.action - data.label) < 0.45 and abs(data.action).max() <= 1
    record("scripted", "CartPole-v1", "--noise", 1, out="discrete")
    data = data_of(dataset="discrete")
    assert data.label.tolist() == list(map(balance_pole, data.state)) != data.action.tolist()


def test_a_run_can_be_recorded_and_asked(record):
    teacher = quick("sac", out="teacher")
    for episode in record("teacher"):
        assert np.allclose(
            episode.actions, [teacher.act(each) for each in episode.observations[:-1]], atol=1e-6
        )
    agent = quick("dagger", "Pendulum-v1", expert="teacher", steps=10, max_episode_steps=10).agent
    assert np.allclose(2 * agent.labels, [teacher.act(state) for state in agent.states], atol=1e-5)


def test_only_successes_are_kept_on_request(record, refused):
    Path("coin.py").write_text(
        "import gymnasium as gym\n"
        "class Coin(gym.Env):\n"
        "    observation_space = action_space = gym.spaces.Discrete(2)\n"
        "    def __init__(self, wins=1): self.wins = wins\n"
        "    def reset(self, seed=None, options=None): return 0, {}\n"
        "    def step(self, action): return 0, 0.0, True, False, {'is_success': action == self.wins}\n"
    )
    dataset = record("random", "coin.py:Coin", "--only-successes", "--episodes", 12)
    assert [episode.actions.tolist() for episode in dataset] == [[1]] * 12
    words = ("record", "random", "--only-successes", "--quiet", "--out", "other", "--env")
    assert "Only 0 of 200" in refused(
        *words, "coin.py:Coin", "--env-args", "wins=2", "--max-episode-steps", 1
    )
    assert "is_success" in refused(*words, "CartPole-v1")


def test_recording_refuses_what_it_cannot_do(record, refused):
    record()
    assert "already holds" in refused("record", "random", "--env", "CartPole-v1", "--out", "set")
    assert "needs --env" in refused("record", "random", "--out", "other")
    assert "no scripted policy" in refused("record", "scripted", "--env", "Acrobot-v1", "--out", "new/other")
    assert "no scripted policy" in refused("train", "dagger", "--env", "Acrobot-v1")
    assert "does not fit CartPole-v1: its observations" in refused(
        *CLONE, "--env", "CartPole-v1", "--transfer"
    )


def test_without_the_extra_only_files_are_refused(record, refused, monkeypatch):
    record()
    find_spec = importlib.util.find_spec
    monkeypatch.setattr("importlib.util.find_spec", lambda name, *rest: name != "minari" and find_spec(name))
    for words in (CLONE, ("record", "random", "--env", "CartPole-v1", "--out", "other")):
        assert 'pip install -e ".[minari]"' in refused(*words)
    assert len(data_of(expert_episodes=2, max_episode_steps=5)) == 10


def replace_column(name, change):
    with h5py.File(FILE, "r+") as file:
        episode = file["episode_1"]
        values = change(episode[name][()])
        del episode[name]
        episode[name] = values


def with_nan(values):
    values[4] = np.nan
    return values


WIDER = json.dumps({"type": "Box", "dtype": "float32", "shape": [1], "low": [-3.0], "high": [3.0]})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: replace_column("observations", with_nan), "episode 1 holds a NaN observation"),
        (lambda: replace_column("actions", with_nan), "episode 1 holds the action [nan]"),
        (lambda: replace_column("rewards", with_nan), "episode 1 holds a NaN reward"),
        (lambda: replace_column("actions", lambda values: values[1:]), "11 observations, 9 actions"),
        (lambda: replace_column("terminations", np.ones_like), "goes on after it has terminated"),
        (lambda: edit_json(METADATA, total_episodes=0), "is empty"),
        (lambda: edit_json(METADATA, total_episodes=4), "is damaged"),
        (lambda: edit_json(METADATA, action_space=WIDER), "does not fit Pendulum-v1: its actions"),
        (lambda: edit_json(METADATA, study_zoo=3), "its environment is unreadable"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:5000]), "is damaged"),
        (FILE.unlink, "is damaged"),
        (lambda: METADATA.write_text("{"), "not valid JSON"),
        (METADATA.unlink, "not a Minari data set"),
        (lambda: shutil.rmtree("set"), "There is no data set"),
    ],
)
def test_a_bad_data_set_is_refused_with_the_cause(record, refused, damage, message):
    record()
    damage()
    assert message in refused(*CLONE)


@pytest.mark.parametrize(
    ("own", "spec", "status"),
    [
        ({"env": "trap.py:Env"}, {}, 2),
        ({"env": "trap:Env-v0"}, {}, 2),
        ({"wrapper": ["trap:Wrapper"]}, {}, 2),
        (None, {"id": "Trap-v0", "entry_point": "trap:Env"}, 2),
        (None, {"entry_point": "trap:Env"}, 0),  # The id is registered, so the entry point is not needed.
    ],
)
def test_a_data_set_never_chooses_code(record, cli, monkeypatch, tmp_path, own, spec, status):
    record()
    Path("trap.py").write_text("open('sprung', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    metadata = json.loads(METADATA.read_text())
    del metadata["observation_space"]  # Minari itself would now make the environment.
    settings = metadata.pop("study_zoo")
    metadata |= {"env_spec": json.dumps(json.loads(metadata["env_spec"]) | spec)}
    METADATA.write_text(json.dumps(metadata | ({"study_zoo": settings | own} if own else {})))
    result = cli(*CLONE)
    assert result.status == status and ("--env" in result.err or "--wrapper" in result.err or not status)
    assert not Path("sprung").exists()


def test_your_own_environment_works_once_it_is_named(record, cli, refused):
    record("random", f"{ENVS}:Walk")
    assert f"--env {ENVS}:Walk" in refused(*CLONE)
    assert cli(*CLONE, "--env", f"{ENVS}:Walk").status == 0


def test_a_resume_follows_a_moved_data_set_and_notices_a_changed_one(record, cli, refused, recwarn):
    record()
    settings = {"dataset": "set", "lr_decay": 0.0, "eval_every": 0}
    quick("iql", out="whole", steps=400, **settings), quick("iql", out="run", steps=200, **settings)
    shutil.copytree("run", "other")
    Path("set").rename("moved")
    assert cli("eval", "run").status == 0
    assert "There is no data set" in refused("resume", "run", "--updates", 20)
    assert "give --updates" in refused("resume", "run", "--steps", 20)
    assert cli("resume", "run", "--updates", 20, "--dataset", "moved").status == 0
    assert outcome("run")["agent"] == outcome("whole")["agent"]
    assert not [each for each in recwarn if each.category is ZooWarning]

    shutil.copytree("moved", "set")
    replace_column("rewards", lambda values: values + 1)
    with pytest.warns(ZooWarning, match="its data or expert has changed"):
        assert cli("resume", "other", "--updates", 20).status == 0
    assert [row.runs for row in zoo.compare(["run", "other"]).rows] == [1, 1]


def test_held_out_episodes_are_whole_and_apart():
    data = data_of(env="Pendulum-v1", expert_episodes=10, max_episode_steps=4)
    training, held_out = data.split(0.2)
    assert held_out.returns.tolist() == data.returns[[4, 9]].tolist()
    assert training.returns.tolist() == np.delete(data.returns, [4, 9]).tolist()


def test_the_update_clock_names_its_axis_and_plays_no_training_step(refused):
    run = quick("behavior_cloning", steps=2000, eval_every=25, held_out=0.5, max_episode_steps=10)
    assert (run.summary["updates"], run.summary["steps"], len(run.rewards)) == (100, 0, 0)
    assert run.metrics.dropna(subset="held_out_loss")["step"].tolist() == [50, 100]
    comparison = zoo.compare([run, quick("random_agent", max_episode_steps=10)])
    assert [axes.get_xlabel() for axes in comparison.figure.axes] == ["environment steps", "updates"]
    assert "its budget is --updates" in refused("train", "cql", "--steps", 100)
