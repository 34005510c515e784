"""New settings and harmless changes never cut older runs off from new ones. Other changes always do."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import zoo
from common.config._values import field_types
from common.errors import ZooWarning
from common.runner.folder.run_folder import RunFolder
from common.runner.loading.algorithm import find_algorithm
from tests.helpers import ROOT, ZOO, edit, run_process
from zoo._sweep.plan import plan

STORED_RUNS = sorted(ROOT.glob("tests/fixtures/format*/*"))


@pytest.mark.parametrize("stored", STORED_RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_the_migration_gives_a_stored_run_every_field(stored):
    record = RunFolder(stored).read_record()
    missing = field_types(find_algorithm(record["algo"]).config_class).keys() - record.keys()
    assert not missing, "Give these their older values in common/runner/storage/migration.py."


def test_a_sweep_does_not_count_a_run_from_before_a_default_changed(cli):
    (job,) = plan(["sarsa"], range(1, 2), {"steps": 100}, {}, None)
    zoo.train("sarsa", out=Path("sweep", job.place), quiet=True, **job.settings | {"keep": "best"})
    sweep = ["sweep", "sarsa", "--seeds", 1, "--set", "steps=100", "--out", "sweep"]
    with pytest.warns(ZooWarning, match="It runs again"):
        assert "already finished" not in cli(*sweep).out
    assert "1 of 1 runs are already finished" in cli(*sweep).out
    assert [row.label for row in zoo.compare("sweep").rows] == ["sarsa keep=best", "sarsa keep=last"]


class Checkout:
    """A repository of the zoo with only Q-learning, and beside it a user's edited copy of that."""

    def __init__(self):
        self.root = Path("checkout").resolve()
        for name in ("algos/q_learning", "benchmarks", "common", "envs", "zoo"):
            shutil.copytree(ROOT / name, self.root / name)
        for name in ("algos/__init__.py", ".gitignore"):
            shutil.copy(ROOT / name, self.root / name)
        shutil.copytree(ROOT / "algos/q_learning", "mine")
        edit("mine/agent.py", "class Agent", "MINE = True\n\n\nclass Agent")
        self.run("git", "init", self.root)
        self.commit()
        self.renew("--since", "HEAD")

    def run(self, *words):
        result = run_process(*words, env=os.environ | {"PYTHONPATH": str(self.root)})
        assert result.returncode == 0, result.stderr
        return result.stdout

    def commit(self):
        git = ("git", "-C", self.root, "-c", "user.name=Test", "-c", "user.email=test@example.com")
        self.run(*git, "add", "--all")
        self.run(*git, "commit", "--allow-empty", "--no-gpg-sign", "--message=Change")

    def renew(self, *flags):
        printed = self.run(sys.executable, "-m", "benchmarks.code_hashes", *flags)
        self.commit()
        return printed

    def finished(self):
        """Sweeps both algorithms, and gives what the sweep says of the runs that it finds."""
        flags = ["--seeds", 1, "--set", "steps=100", "eval_every=0", "--workers", 1, "--out", "sweep"]
        lines = self.run(*ZOO, "sweep", "q_learning", "./mine", *flags).splitlines()
        return next((line[:6] for line in lines if "already finished" in line), None)


@pytest.mark.verify
def test_a_sweep_runs_again_after_a_change_in_the_kit_that_alters_results():
    checkout = Checkout()
    tables = checkout.root / "common" / "tables.py"
    assert checkout.finished() is None

    edit(tables, "float(initial_value)", "float(initial_value) * 1")
    assert "Every bundled algorithm keeps its code hash." in checkout.renew()
    assert checkout.finished() == "2 of 2"

    edit(checkout.root / "algos/q_learning/agent.py", "class Agent", "RARE = True\n\n\nclass Agent")
    assert "New code hashes: q_learning." in checkout.renew("--changed", "q_learning")
    assert checkout.finished() == "1 of 2"

    edit(tables, "float(initial_value) * 1", "float(initial_value) - 5")
    checkout.commit()  # Without the command. It must still measure against the older code.
    printed = checkout.renew()
    assert "q_learning/probe/default: other " in printed
    assert "users' own folders get new code hashes" in printed
    assert checkout.finished() is None
    assert len(zoo.compare("sweep").rows) == 3 + 2
