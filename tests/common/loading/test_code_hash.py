"""A code hash changes when the results may have, and is the same on every Python."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import zoo
from benchmarks.code_hashes import Tree, differences, renewed
from common.errors import ZooWarning
from common.runner.loading import code_hash
from common.runner.loading.algorithm import find_algorithm
from common.runner.loading.code_hash import TABLE, Table
from common.runner.loading.source import without_comments
from tests.helpers import ROOT, edit
from zoo._sweep.plan import plan


def test_the_table_of_code_hashes_is_up_to_date():
    changed = Tree(ROOT).unlisted(Table(**json.loads(TABLE.read_bytes())))
    assert not changed, (
        "Run `make code-hashes`. It measures whether the results of this code have changed too."
    )


@pytest.fixture
def kit(monkeypatch):
    """A copy of common/tables.py that stands for the whole kit in code hashes, with a table of its own."""
    shutil.copytree(ROOT / "algos" / "sarsa", "algos/sarsa")
    shutil.copytree(ROOT / "algos" / "sarsa", "mine")
    edit("mine/agent.py", "class Agent", "MINE = True\n\n\nclass Agent")
    Path("common").mkdir()
    monkeypatch.setattr(code_hash, "COMMON", Path("common"))
    monkeypatch.setattr(code_hash, "TABLE", Path("table.json"))
    monkeypatch.setattr(code_hash, "_installed", code_hash._installed.__wrapped__)
    file = Path(shutil.copy(ROOT / "common" / "tables.py", "common"))
    Path("table.json").write_text(json.dumps(dataclasses.asdict(Table("", "", {}, {}, {}, {}))))
    renew()
    return file


def renew(*changed, kit_changed=False):
    table = Table(**json.loads(Path("table.json").read_text()))
    table = renewed(table, Tree(Path.cwd()), set(changed), kit_changed)
    Path("table.json").write_text(json.dumps(dataclasses.asdict(table)))


def hashes():
    return find_algorithm("sarsa").code_hash, find_algorithm("./mine").code_hash


def test_a_sweep_runs_again_after_an_edit_of_the_kit_until_that_is_found_harmless(kit, cli):
    sweep = ["sweep", "sarsa", "--seeds", 1, "--set", "steps=50", "eval_every=0", "--out", "sweep"]
    (job,) = plan(["sarsa"], range(1, 2), {"steps": "50", "eval_every": "0"}, {}, None)
    zoo.train("sarsa", out=Path("sweep", job.place), quiet=True, **job.settings)
    edit(kit, "float(initial_value)", "float(initial_value) * 1")
    with pytest.warns(ZooWarning, match="It runs again"):
        assert "already finished" not in cli(*sweep).out
    assert len(list(Path("sweep").rglob("summary.json"))) == 2
    shutil.rmtree(
        next(path for path in Path("sweep").glob("*/sarsa/*") if path != Path("sweep", job.variant))
    )
    renew()
    assert "1 of 1 runs are already finished" in cli(*sweep).out


def test_comments_docstrings_and_line_ends_of_the_kit_do_not_count(kit):
    before = hashes()
    edit(kit, "Tables of action values.", "Tables.")
    kit.write_bytes(kit.read_bytes().replace(b"\n", b"\r\n") + b"# A remark.\r\n")
    assert hashes() == before


def test_a_users_folder_is_set_apart_only_when_the_kit_changes_results(kit):
    before = hashes()
    assert before[1] == find_algorithm("./mine").exact_hash
    edit(kit, "float(initial_value)", "float(initial_value) * 1")
    assert not set(hashes()) & set(before)
    renew("sarsa")
    assert (hashes()[0] == before[0], hashes()[1] == before[1]) == (False, True)
    renew(kit_changed=True)
    assert hashes()[1] != before[1]


def test_an_unedited_copy_stays_with_its_original_until_the_results_change(kit):
    before, _ = hashes()
    edit("algos/sarsa/agent.py", "class Agent", "HARMLESS = True\n\n\nclass Agent")
    assert find_algorithm("algos/sarsa").code_hash != before
    renew()
    assert find_algorithm("algos/sarsa").code_hash == hashes()[0] == before
    renew(kit_changed=True)
    assert hashes()[0] != before


def test_only_changes_to_what_was_there_are_differences():
    old = {
        "defaults": {"lr": 1, "gamma": 1},
        "presets": {"A": {"lr": 2}, "B": {"gamma": 1}},
        "probes": {"default": {"rewards": "a"}, "images": {"error": "refused"}, "masks": {"rewards": "b"}},
    }
    grown = {
        "defaults": old["defaults"] | {"new": 1},
        "presets": {"A": {"lr": 2, "new": 2}, "C": {"lr": 3}},
        "probes": old["probes"]
        | {"default": {"rewards": "a", "logged new": "c"}, "images": {"rewards": "d"}},
    }
    assert not dict(differences(old, grown))
    probes = {"default": {"rewards": "z"}, "masks": {"error": "broken"}}
    assert dict(differences(old, {"defaults": {"lr": 1, "gamma": 0}, "presets": {}, "probes": probes})) == {
        "default/gamma": "1 → 0",
        "preset/A/lr": "2 → 1",
        "preset/B/gamma": "1 → 0",
        "probe/default": "other rewards",
        "probe/masks": "it now fails: broken",
    }
    assert list(dict(differences({"error": "broken"}, grown))) == ["unmeasured"]


# As Python 3.11's `ast.unparse` writes them, which is what stored hashes were made from.
@pytest.mark.parametrize(
    "code",
    [
        "f'{x!r:>{width}.2f} {{y}}\\n'",
        """f"{row['name']} {', '.join(words)}\"""",
        """f\"\"\"{f"{row['name']}"}!\"\"\"""",
        """f'''<a href="{row['link']}">'''""",
        """f'{ {1: 2}[key]}'""",
    ],
)
def test_f_strings_keep_their_quotes(code):
    assert without_comments(f"text = ({code})  # A comment.".encode()).decode() == f"text = {code}"
