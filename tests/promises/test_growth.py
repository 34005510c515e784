"""New settings and changed code never cut older runs off from new ones."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from common._folder.run_folder import RunFolder
from common._loading.algorithm import find_algorithm
from common.config._values import field_types
from tests.helpers import RELEASES, ROOT, edit, files_of, run_process

STORED_RUNS = sorted(ROOT.glob("tests/fixtures/format*/*"))
# The request that made the released sweep.
SWEEP = ["sweep", "q_learning", "sarsa", "--set", "steps=300", "eval_episodes=2", "--vary", "lr=0.25"]
SWEEP += ["--out", "sweep", "--workers", "1", "--quiet"]


@pytest.mark.parametrize("stored", STORED_RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_each_field_that_a_stored_run_lacks_is_in_the_table_of_added_fields(stored):
    record = RunFolder(stored).read_record()
    missing = field_types(find_algorithm(record["algo"]).config_class).keys() - record.keys()
    assert not missing, "Add these to ADDED in common/_storage/history.py."


def test_a_sweep_that_the_release_finished_does_not_run_again(cli):
    shutil.copytree(RELEASES / "eabe075" / "sweep", "sweep")
    assert "2 of 2 runs are already finished" in cli(*SWEEP, "--seeds", 1).out


@pytest.fixture
def later_zoo():
    """A copy of the project to change, beside the released sweep. Gives a function that runs its Python."""
    for package in ("algos", "common", "envs", "zoo"):
        shutil.copytree(ROOT / package, Path("later", package))
    shutil.copytree(RELEASES / "eabe075" / "sweep", "sweep")
    variables = os.environ | {"PYTHONPATH": str(Path("later").resolve())}

    def python(*words):
        result = run_process(sys.executable, *words, env=variables)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    return python


def add_to_history(line):
    with Path("later/common/_storage/history.py").open("a") as file:
        file.write(line + "\n")


def groups():
    return sorted(line.split(",")[:3:2] for line in Path("sweep/comparison.csv").read_text().splitlines()[1:])


def test_a_field_added_to_run_config(later_zoo):
    edit(
        "later/common/config/__init__.py", "    threads:", "    pauses: tuple[int, ...] = (1,)\n    threads:"
    )
    add_to_history('ADDED[EVERY_ALGORITHM, "pauses"] = [1]')
    before = files_of("sweep")
    assert "2 of 4 runs are already finished" in later_zoo("-m", "zoo", *SWEEP, "--seeds", 2)
    assert before.items() <= files_of("sweep").items()
    assert groups() == [["q_learning", "2"], ["sarsa", "2"]]
    (new,) = Path("sweep").glob("*/sarsa/*/seed2/config.json")
    assert json.loads(new.read_text())["pauses"] == [1]

    # With a new default, an older run still opens, and repeats, with the value that it had.
    edit("later/common/config/__init__.py", "= (1,)", "= (2,)")
    old = str(new.parents[1] / "seed1")
    script = f"""
import zoo
files = {old!r} + "/config.json", None
again, new = (zoo.train("sarsa", config=file, save=False, quiet=True) for file in files)
print(zoo.load({old!r}).config.pauses, again.config.pauses, new.config.pauses)
"""
    assert later_zoo("-c", script) == "(1,) (1,) (2,)\n"


def test_a_field_added_to_one_algorithm(later_zoo):
    edit("later/algos/sarsa/config.py", "    bins:", "    bonus: float = 0.0\n    bins:")
    edit("later/algos/sarsa/agent.py", "td_target(reward, next", "td_target(reward + self.config.bonus, next")
    script = "from common._loading.algorithm import find_algorithm; print(find_algorithm('sarsa').code_hash)"
    hashes = find_algorithm("sarsa").code_hash, later_zoo("-c", script).strip()
    add_to_history(f'ADDED["sarsa", "bonus"] = 0.0\nSAME_RESULTS["sarsa"] = {hashes}')
    assert "2 of 4 runs are already finished" in later_zoo("-m", "zoo", *SWEEP, "--seeds", 2)
    assert groups() == [["q_learning", "2"], ["sarsa", "2"]]


def test_changed_code_runs_again_and_leaves_the_other_algorithms_alone(later_zoo):
    edit("later/algos/sarsa/agent.py", "lr * error", "lr * error / 2")
    assert "1 of 2 runs are already finished" in later_zoo("-m", "zoo", *SWEEP, "--seeds", 1)
    assert [label[:13] for label, _ in groups()] == ["q_learning", "sarsa code=v1", "sarsa code=v2"]
