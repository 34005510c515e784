"""`zoo new --blank`, the marks of `zoo check --same`, and `zoo grade`."""

import ast
import csv
import re
import shutil
import sys
from pathlib import Path

import pytest

import zoo
from common._loading.algorithm import find_algorithm
from common._loading.functions import functions_of
from tests.helpers import ALGOS, alive, edit, files_of, quick, wait_for
from zoo._check.homework import blanked, chosen_functions
from zoo._check.marks import Marker

BLANK = 'raise NotImplementedError("Write this function.")'
# Written apart from the folders' own.
DQN = {
    "td_target": "return torch.where(terminated, reward, reward + gamma * next_value)",
    "value_of_best": "return valuing_q[torch.arange(len(valuing_q)), choosing_q.argmax(1)]",
    "n_step_reward": "return rewards[0] + gamma * n_step_reward(rewards[1:], gamma) if rewards else 0.0",
    "dueling_q": "return (advantages - advantages.mean(-1)[..., None]) + value",
}
TARGET = "return reward + (0 if terminated else gamma * next_value)"
LOOP = """config = agent.config
    (state, _), over = env.reset(), False
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    while not over:
        action = agent.explore(state, epsilon, env.mask)
        following, reward, terminated, truncated, _ = env.step(action)
        agent.learn(state, action, reward, following, terminated, lr, env.mask)
        state, over = following, terminated or truncated"""


def fill(folder, *bodies, file="agent.py"):
    path = Path(folder, file)
    for body in bodies:
        path.write_text(path.read_text().replace(BLANK, body, 1))


def results(text):
    return {name: mark for mark, name in re.findall(r"^(ok|FAILED|to write|differs) +(.+)$", text, re.M)}


@pytest.mark.parametrize("algo", ALGOS)
def test_a_blank_keeps_each_signature_and_docstring_and_nothing_of_the_body(algo, cli, refused):
    assert cli("new", "work", "--from", algo, "--blank", "equations", "loop").status == 0
    own, originals = (functions_of(find_algorithm(each).sources) for each in (Path("work"), algo))
    blanks = [name for name, each in own.items() if each.is_blank]
    assert len(blanks) >= 2 and list(own) == list(originals)
    for name, each in own.items():
        original = originals[name].node
        assert ast.dump(each.node.args) == ast.dump(original.args)
        assert ast.get_docstring(each.node) == ast.get_docstring(original)
        assert name in blanks or ast.dump(each.node) == ast.dump(original)
    assert "sources" not in Path("work/parent.json").read_text()
    message = refused("train", "work")
    assert all(f"{name} ({own[name].place})" in message for name in blanks)


@pytest.mark.verify
@pytest.mark.parametrize("algo", ALGOS)
def test_each_equation_of_each_algorithm_is_run_and_marked(algo):
    from common._loading.algorithm import load_algorithm

    parent = find_algorithm(algo)
    names = chosen_functions(parent, ["equations", "loop"])
    sources = {
        file: text.replace(BLANK.encode(), b"raise KeyError") for file, text in blanked(parent, names).items()
    }
    marks = Marker(load_algorithm(Path("work").resolve(), sources), parent, {"seed": 1}).marks(names)
    assert {mark.name: mark.result for mark in marks} == dict.fromkeys(names, "FAILED")


def test_a_wrong_name_is_refused(refused):
    assert "Did you mean td_target?" in refused("new", "work", "--from", "dqn", "--blank", "td_taget")
    assert "DuelingNetwork.forward" in refused("new", "work", "--from", "dqn", "--blank", "forward")


def test_one_mistake_does_not_hide_the_rest(cli):
    cli("new", "work", "--from", "dqn", "--blank")
    fill("work", "return reward + gamma * next_value", DQN["value_of_best"], "return rewards[9]")
    result = cli("check", "work", "--same")
    assert result.status == 1
    assert results(result.out) == {
        "td_target": "FAILED",
        "value_of_best": "ok",
        "n_step_reward": "FAILED",
        "dueling_q": "to write",
    }
    text = " ".join(result.out.split())
    call = r"reward=(\S+), next_value=(\S+), terminated=True, gamma=(\S+)\)"
    call += r".*?gave (\S+), and the original gives (\S+)\."
    reward, next_value, gamma, found, right = map(float, re.search(call, text).groups())
    assert (found, right) == pytest.approx((reward + gamma * next_value, reward), abs=2e-3)
    line = Path("work/agent.py").read_text().split("\n").index("    return rewards[9]") + 1
    assert f"stopped in agent.py, line {line}. IndexError" in text


def test_a_right_solution_in_other_words_passes_without_its_unused_imports(cli):
    cli("new", "work", "--from", "dqn", "--blank")
    fill("work", *DQN.values())
    edit("work/agent.py", "from common.shapes import same_shape\n", "")
    report = zoo.check("work", same=True)
    assert report.passed and "zoo compare my_run --reference" in report.text, report
    edit("work/agent.py", ") + value", ") - value")
    assert list(results(zoo.check("work", same=True).text).values()) == ["ok", "ok", "ok", "FAILED"]


def test_a_student_writes_the_loop_and_compares_with_the_reference(cli):
    cli("new", "work", "--from", "q_learning", "--blank", "td_target", "loop")
    fill("work", TARGET)
    fill(
        "work",
        LOOP.replace("following, terminated, lr", "following, terminated or truncated, lr"),
        file="main.py",
    )
    report = zoo.check("work", same=True)
    assert results(report.text) == {"td_target": "ok", "train_episode": "FAILED"}
    assert "truncated" in report.text
    edit("work/main.py", "terminated or truncated, lr", "terminated, lr")
    assert zoo.check("work", same=True).passed
    edit("work/main.py", "(state, epsilon,", "(state, 0.9 * epsilon,")
    assert results(zoo.check("work", same=True).text)["train_episode"] == "differs"
    quick("work", out="run")
    comparison = zoo.compare("run", reference=True)
    assert [row.label for row in comparison.rows] == ["work", "q_learning (reference)"]
    assert "the range of the 10 reference runs" in comparison.text


def test_a_change_outside_of_the_functions_is_seen(cli):
    cli("new", "work", "--from", "q_learning", "--blank", "td_target")
    fill("work", TARGET)
    Path("work/agent.py").write_text(Path("work/agent.py").read_text() + "\ntd_target = lambda *_: 0.0\n")
    assert not zoo.check("work", same=True).passed


def test_a_class_is_marked_whatever_its_folders_do(cli):
    cli("new", "blank", "--from", "q_learning", "--blank", "td_target")
    spawn = "import subprocess, sys, time; "
    spawn += "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"
    solutions = {
        "张 三/hw 1": (TARGET, 100, ""),
        "=1+1": ("return reward + gamma * next_value", 0, "terminated=True"),
        "007": (BLANK, 0, "to write"),
        "hangs": (
            f"{spawn}; open({str(Path('pid').resolve())!r}, 'w').write(str(child.pid)); time.sleep(99)",
            0,
            "within 8 seconds",
        ),
        "exits": ("import os; os._exit(0)", 0, "exited with status 0"),
        "quits": ("raise SystemExit(0)", 0, "SystemExit"),
        "crashes": ("import os; os.abort()", 0, "signal 6"),
        "asks": ("return float(input())", 0, "EOFError"),
        "typo": ("return (", 0, "is not valid Python"),
    }
    if sys.platform == "linux":
        solutions["greedy"] = ("return np.ones(10**9).sum()", 0, "more than 1,000 MB")
    for folder, (body, *_) in solutions.items():
        shutil.copytree("blank", folder)
        fill(folder, body)
    shutil.copytree("张 三/hw 1", "张 三/__MACOSX")
    Path("=1+1/parent.json").write_text("{}")
    Path("late.zip").touch()
    before = files_of("张 三")
    folders = [folder.partition("/")[0] for folder in solutions] + ["late.zip"]
    limits = ("--seconds", 8, "--megabytes", 1000)
    result = cli(
        "grade", *folders, "--like", "q_learning", "--blank", "td_target", *limits, "--out", "marks.csv"
    )
    assert result.status == 0 and files_of("张 三") == before
    assert Path("marks.csv").read_bytes().startswith(b"\xef\xbb\xbffolder,score,reasons")
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [row["folder"] for row in rows] == ["张 三", "'=1+1", "'007", *folders[3:]]
    for row, (_, score, reason) in zip(rows, [*solutions.values(), ("", 0, "Unpack")], strict=True):
        assert int(row["score"]) == score and reason in row["reasons"], row
    wait_for(lambda: not alive(int(Path("pid").read_text())), 5)


def test_a_score_is_the_share_of_the_functions_and_no_sheet_is_overwritten(cli, refused):
    cli("new", "work", "--from", "dqn", "--blank")
    fill("work", *(DQN | {"value_of_best": "return valuing_q.amax(1)"}).values())
    cli("grade", "work", "--like", "dqn", "--out", "marks.csv")
    (row,) = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert (row["score"], row["value_of_best"], row["td_target"]) == ("75", "FAILED", "ok")
    assert "new file" in refused("grade", "work", "--like", "dqn", "--out", "marks.csv")
    assert "no folder" in refused("grade", "wrok", "--like", "dqn", "--out", "other.csv")
