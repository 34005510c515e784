"""New settings and changed code never cut older runs off from new ones."""

import shutil

import pytest

import zoo
from common.config._values import field_types
from common.runner.folder.run_folder import RunFolder
from common.runner.loading.algorithm import find_algorithm
from tests.helpers import RELEASES, ROOT

STORED_RUNS = sorted(ROOT.glob("tests/fixtures/format*/*"))
# The request that made the released sweep.
SWEEP = ["sweep", "q_learning", "sarsa", "--set", "steps=300", "eval_episodes=2", "--vary", "lr=0.25"]
SWEEP += ["--out", "sweep", "--workers", "1", "--quiet"]


@pytest.mark.parametrize("stored", STORED_RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_the_migration_gives_a_stored_run_every_field(stored):
    record = RunFolder(stored).read_record()
    missing = field_types(find_algorithm(record["algo"]).config_class).keys() - record.keys()
    assert not missing, "Give these their older values in common/_storage/migration.py."


def test_a_released_sweep_is_compared_with_a_new_one(cli):
    shutil.copytree(RELEASES / "eabe075" / "sweep", "sweep")
    assert cli(*SWEEP, "--seeds", 2).status == 0
    assert [(row.label, row.runs) for row in zoo.compare("sweep").rows] == [("q_learning", 2), ("sarsa", 2)]
