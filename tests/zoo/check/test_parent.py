"""`zoo check` compares a folder with the algorithm that it was copied from."""

import shutil
from pathlib import Path

import pytest

import zoo
from common.runner.loading.algorithm import find_algorithm
from tests.helpers import RELEASES, edit
from zoo._check.parents import find_parent

from .copies import edited_copy

FIRST_BEST = ("agent.py", "best[0] if len(best) == 1 else best[rng.integers(len(best))]", "best[0]")


def test_a_difference_passes_unless_the_same_is_asked_for(cli, tmp_path):
    folder = edited_copy("q_learning", tmp_path / "mine", [FIRST_BEST])
    result = cli("check", folder)
    assert result.status == 0 and "differs from q_learning, and breaks no law" in result.out
    assert "of epsilon_greedy: yours gives" in result.out
    assert "yours:  return int(best[0])" in result.out
    assert "the range of 10 runs of q_learning" in " ".join(result.out.split())
    assert cli("check", folder, "--same").status == 1


def test_comments_and_line_ends_are_no_difference(cli):
    cli("new", "mine", "--from", "q_learning")
    path = Path("mine/agent.py")
    path.write_bytes(b"\xef\xbb\xbf# My notes\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    report = zoo.check("mine", same=True)
    assert (report.outcome, report.passed) == ("same", True)


def test_an_edit_that_never_ran_is_not_called_tested(tmp_path):
    rare = (
        "agent.py",
        "        return error",
        "        if reward > 50:\n            error = 0\n        return error",
    )
    other = ("agent.py", "def td_target(", "def unused(x):\n    return -x\n\n\ndef td_target(")
    report = zoo.check(edited_copy("q_learning", tmp_path / "mine", [rare, other]))
    assert "in Agent.learn: this edit never ran" in report.text
    assert "in unused: this edit never ran" in report.text


@pytest.mark.parametrize("stored", sorted(RELEASES.glob("*/folders/*")), ids=lambda path: path.name)
def test_a_released_copy_has_its_own_release_as_parent(stored):
    copy = find_algorithm(stored)
    assert find_parent(copy, stored.name.removeprefix("my_")).exact_hash == copy.exact_hash


def test_a_bug_in_a_released_copy_is_found_with_like(cli, tmp_path):
    folder = shutil.copytree(next(RELEASES.glob("eabe075/folders/*ppo")), tmp_path / "mine")
    assert cli("check", folder, "--like", "ppo", "--same").status == 0
    edit(folder / "agent.py", "-torch.min(", "-torch.max(")
    result = cli("check", folder, "--like", "ppo")
    assert result.status == 1 and ", in clipped_loss." in result.out


def test_a_folder_without_a_parent_is_told_how_to_name_one(cli, refused, tmp_path):
    folder = edited_copy("sarsa", tmp_path / "mine", [], parent=False)
    report = zoo.check(folder)
    assert (report.outcome, report.passed) == ("no parent", True)
    assert "--like sarsa" in " ".join(report.text.split())
    assert "Add --like NAME" in refused("check", folder, "--same")
    assert "Did you mean sarsa?" in refused("check", folder, "--like", "sarse")


@pytest.mark.parametrize("text", ["{", '{"name": "sarsa"}', '{"name": "gone", "sources": {}}'])
def test_a_damaged_record_of_the_parent_is_named(cli, refused, text):
    cli("new", "mine", "--from", "sarsa")
    Path("mine/parent.json").write_text(text)
    assert "parent.json" in refused("check", "mine")


def test_a_copy_of_a_copy_keeps_the_bundled_parent(cli, tmp_path):
    edited_copy("q_learning", tmp_path / "first", [FIRST_BEST])
    cli("new", "second", "--from", "first")
    assert find_parent(find_algorithm("second"), None).exact_hash == find_algorithm("q_learning").exact_hash
