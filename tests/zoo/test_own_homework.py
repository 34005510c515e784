"""The manual's own algorithms, and homework that is cut from one of them."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import zoo
from tests.helpers import ROOT, edit, files_of
from zoo._check.marks import wrong_call

PAGE = (ROOT / "docs/your-algorithm.md").read_text("utf-8")
BODY = """    errors = targets.unsqueeze(1) - quantiles.unsqueeze(2)
    levels = torch.linspace(0, 1, 2 * quantiles.shape[1] + 1)[1::2].reshape(-1, 1)
    return torch.maximum(levels * errors, (levels - 1) * errors).mean()"""


@pytest.fixture
def qr_dqn(cli):
    cli("new", "qr_dqn", "--from", "dqn")
    for number, block in enumerate(re.findall(r"```diff\n(.*?)```", PAGE, re.DOTALL)):
        old, new = ("".join(line[1:] for line in block.splitlines(True) if line[0] != skip) for skip in "+-")
        edit("qr_dqn/agent.py" if number else "qr_dqn/config.py", old, new)
    with Path("qr_dqn/config.py").open("a", encoding="utf-8") as config:
        config.write(re.findall(r"```python\n(from common.config import Check.*?)```", PAGE, re.DOTALL)[0])


def answered(name, body):
    shutil.copytree("handout", name)
    source = Path(name, "agent.py").read_text("utf-8")
    edit(f"{name}/agent.py", re.search(r"    raise NotImplementedError.*", source)[0], body)
    return name


@pytest.mark.slow
def test_the_manuals_qr_dqn_is_not_called_wrong(qr_dqn):
    report = zoo.check("qr_dqn")
    assert report.outcome == "differs" and "0 wrong" in report.text, report


@pytest.mark.verify
def test_the_manuals_qr_dqn_learns(qr_dqn):
    assert zoo.train("qr_dqn", save=False, quiet=True).summary["eval_mean"] > 150


def test_the_manuals_algorithm_from_nothing_learns():
    Path("climber").mkdir()
    for name, code in re.findall(r"```python\n# (climber/.*?)\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(code, "utf-8")
    assert (
        zoo.train("climber", steps=8000, eval_every=0, eval_episodes=5, save=False, quiet=True).summary[
            "eval_mean"
        ]
        > 60
    )


def test_students_check_against_recorded_results_and_hold_no_solution(qr_dqn, cli):
    Path("qr_dqn/agent_old.py").write_text(Path("qr_dqn/agent.py").read_text("utf-8"), "utf-8")
    assert cli("new", "handout", "--from", "qr_dqn", "--blank", "quantile_loss").status == 0
    assert not any(b"levels" in content for content in files_of("handout").values())
    shutil.rmtree("qr_dqn")
    assert "to write quantile_loss" in cli("check", "handout", "--same").out
    assert cli("check", answered("right", BODY), "--same").status == 0
    result = cli("check", answered("unreduced", BODY.removesuffix(".mean()")), "--same")
    assert result.status == 1 and re.search(r"of\s+shape\s+\(\d+,\s+16,\s+16\)", result.out), result.out


@pytest.mark.slow
def test_a_class_is_marked_against_the_teachers_folder_on_other_inputs(qr_dqn, cli):
    cli("new", "handout", "--from", "qr_dqn", "--blank", "quantile_loss")
    copier = f"""    import json, pathlib
    recorded = json.loads(pathlib.Path(__file__).with_name("recorded.json").read_text())
    for call in recorded["calls"]["quantile_loss"]:
        if call["inputs"]["targets"]["tensor"]["array"] == targets.tolist():
            return torch.tensor(call["result"][0])
{BODY.replace("maximum", "minimum")}"""
    folders = answered("right", BODY), answered("copier", copier), "handout"
    assert "ok       quantile_loss" in cli("check", "copier", "--same").out

    def scores(like, *blank):
        cli("grade", *folders, "--like", like, *blank, "--out", f"{like}.csv", "--quiet")
        return [
            row["score"] for row in csv.DictReader(Path(f"{like}.csv").read_text("utf-8-sig").splitlines())
        ]

    assert scores("qr_dqn", "--blank", "quantile_loss") == ["100", "0", "0"]
    assert scores("dqn") == ["", "", ""]


def test_a_method_and_a_loop_are_checked_in_a_whole_run(cli):
    cli("new", "teachers", "--from", "q_learning")
    edit("teachers/agent.py", "+= lr * error", "+= lr * error / 2")
    cli("new", "handout", "--from", "teachers", "--blank", "learn", "loop")
    for file in ("agent.py", "main.py"):
        shutil.copy(f"teachers/{file}", "handout")
    assert cli("check", "handout", "--same").status == 0
    edit("handout/agent.py", " / 2", "")
    result = cli("check", "handout", "--same")
    assert result.status == 1 and "differs  Agent.learn" in result.out


def test_feedback_shows_the_first_wrong_entry_and_true_shapes():
    right = np.zeros((32, 51))
    found = right.copy()
    found[3, 40] = 0.25
    assert "in row 3 of a batch, gave 0.25 at [40], and the original gives 0. 1 of its 51" in wrong_call(
        "f", {"x": right}, found, right
    )
    assert "shape (32, 32), and the original gives an array of shape (32,)" in wrong_call(
        "f", {}, np.eye(32), np.ones(32)
    )
