"""A student's copy of an algorithm."""

import shlex
import shutil
import sys
import warnings
from pathlib import Path

import pytest

import zoo
from common.errors import ZooWarning
from common.runner.loading.algorithm import find_algorithm
from tests.helpers import ALGOS, ROOT, edit, outcome, quick, run_process
from tests.user_envs import Counting


@pytest.fixture
def mine(cli):
    assert cli("new", "lab/q_learning", "--from", "q_learning").status == 0
    return Path("lab/q_learning")


def test_a_copy_runs_its_own_code_beside_the_original(mine):
    original = quick("q_learning")
    assert quick(mine).rewards.tolist() == original.rewards.tolist()
    for marker in (41, 42):  # Two edits of one length within a second.
        text = (ROOT / "algos/q_learning/agent.py").read_text()
        (mine / "agent.py").write_text(text.replace("float(self.q[state].max())", str(marker)))
        assert quick(mine).value(36) == marker
    assert quick("q_learning").value(36) == original.value(36) < 0


@pytest.mark.parametrize("algo", ALGOS)
def test_a_copys_page_gives_commands_that_run_the_copy(cli, algo):
    cli("new", "my copy", "--from", algo)
    page = Path("my copy/README.md").read_text()
    commands = [shlex.split(line) for line in page.splitlines() if line.startswith(("zoo ", "python "))]
    assert ["zoo", "train", "my copy"] in commands and all("my copy" in words for words in commands)
    assert "](../" not in page and f"algos/{algo}/main.py" not in page and f"zoo train {algo}" not in page


def test_a_plain_copys_main_py_runs_its_own_agent():
    shutil.copytree(ROOT / "algos/sarsa", "my algo.v2")
    edit("my algo.v2/agent.py", "self.config, self.rng = config, rng", "raise KeyError('mine')")
    result = run_process(sys.executable, "my algo.v2/main.py")
    assert result.returncode == 1
    assert "raise KeyError('mine')" in result.stderr and "Traceback" in result.stderr


def test_its_run_opens_once_the_folder_is_named(mine, cli, refused):
    quick(mine, out="run")
    assert f"zoo eval run --algo {mine.resolve()}" in refused("eval", "run")
    for words in (["eval"], ["watch"], ["resume", "--steps", 900]):
        assert cli(*words, "run", "--algo", mine).status == 0
    edit(mine / "agent.py", "lr * error", "lr * error / 2")
    with pytest.warns(ZooWarning, match="the code of q_learning has changed"):
        assert zoo.load("run", algo=mine).summary["steps"] >= 900


def test_comments_do_not_count_as_a_change(mine):
    edit(mine / "agent.py", "A time limit is not terminal.", "Other words.")
    edit(mine / "main.py", "done = False", "done = (False)  # A comment.\n")
    assert find_algorithm(mine).code_hash == find_algorithm("q_learning").code_hash


def test_a_new_field_is_a_flag_with_its_comment(mine, cli, capsys):
    edit(mine / "config.py", "    bins:", "    bonus: float = 0.5  # my 100% new idea\n    bins:")
    assert cli("train", mine, "--bonus", "-2e-1", "--steps", 5, "--out", "run").status == 0
    assert zoo.load("run", algo=mine).config.bonus == -0.2
    with pytest.raises(SystemExit):
        cli("train", mine, "--help")
    assert "my 100% new idea (default: 0.5)" in capsys.readouterr().out


def test_a_field_that_config_json_could_not_hold_is_refused(mine, refused):
    edit(mine / "config.py", "    bins:", "    threshold: float = 0.5\n    bins:")
    assert "Rename that field" in refused("train", mine)


def test_a_name_that_could_mean_either_is_refused(mine, refused, monkeypatch):
    assert "already holds something" in refused("new", mine, "--from", "dqn")
    monkeypatch.chdir("lab")
    assert "./q_learning" in refused("train", "q_learning")


def test_state_that_cannot_be_stored_is_named_at_the_start(mine, refused):
    edit(mine / "agent.py", "        self.q = ", "        self.extra = [object()]\n        self.q = ")
    with pytest.warns(ZooWarning, match=r"cannot be resumed.*extra \(it holds a object\)"):
        quick(mine, out="run")
    assert zoo.load("run", algo=mine).summary
    assert "cannot be resumed" in refused("resume", "run", "--algo", mine, "--steps", 900)


def test_global_generators_and_torchs_optimizer_resume_exactly(cli):
    cli("new", "mine", "--from", "dqn")
    edit("mine/agent.py", "import torch\n", "import random\nimport torch\n")
    edit(
        "mine/agent.py",
        "self.rng.random() <",
        "(random.random() + np.random.random() + torch.rand(1).item()) / 3 <",
    )
    edit("mine/agent.py", "any_action(values, self.rng)", "int(self.space.sample())")
    edit(
        "mine/agent.py",
        "        self.replay = ",
        "        self.space = env.action_space\n"
        "        self.optimizer = torch.optim.Adam(self.network.parameters())\n        self.replay = ",
    )
    settings = {"epsilon_start": 0.5, "epsilon_end": 0.5, "lr_decay": 0, "eval_every": 0}
    quick("mine", out="run", **settings)
    assert cli("resume", "run", "--algo", "mine", "--steps", 600).status == 0
    quick("mine", out="whole", steps=600, **settings)
    assert all(outcome("run")[part] == outcome("whole")[part] for part in ("episodes", "agent"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("terminated or truncated", "terminated", "stepped an episode that was over"),
        ("done = False", "done = True", "without stepping"),
        ("env.step(action)", "env.step(9)", "The agent chose the action 9"),
    ],
)
def test_a_broken_loop_is_stopped(mine, old, new, message):
    edit(mine / "main.py", old, new)
    with pytest.raises(zoo.RunError, match=message):
        quick(mine, max_episode_steps=5)


def test_a_run_builds_two_agents_and_an_untrained_one_for_its_report(cli, pictures):
    cli("new", "counted", "--from", "dqn")
    edit("counted/agent.py", "        device = choose", '        print("built")\n        device = choose')
    assert cli("train", "counted", "--steps", 1200, "--eval-every", 150).out.count("built") == 3


@pytest.mark.parametrize("counter", ["self.calls = []", "self.calls, self.opaque = [], object()", "pass"])
def test_each_evaluation_finds_the_agent_as_if_new(cli, counter):
    """This agent plays well only in its first five calls, so a leftover would lower a later score."""
    cli("new", "tiring", "--from", "random_agent")
    edit("tiring/agent.py", "        self.action_space =", f"        {counter}\n        self.action_space =")
    act = "        vars(self).setdefault('calls', []).append(1)\n        return int(len(self.calls) <= 5)\n"
    edit("tiring/agent.py", "        if isinstance", f"{act}        if isinstance")

    class PaysTheAction(Counting):
        def step(self, action):
            state, _, *rest = super().step(action)
            return state, float(action), *rest

    with warnings.catch_warnings(action="ignore"):
        run = quick("tiring", lambda: PaysTheAction(5), eval_every=50, eval_episodes=1, out="run")
    assert {row["mean"] for row in run._evaluations} == {run.summary["eval_mean"]} == {5}
    assert run.act(0) == 1
