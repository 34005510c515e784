"""A run's pictures are the same, wherever and whenever they are drawn."""

from contextlib import closing
from pathlib import Path

import pytest

from common.errors import ZooWarning
from common.runner.plots import painter
from tests.helpers import quick

REWARDS = "curves.plot_rewards", [1.0, 3.0, 2.0], None, "train", "$x$", "mine", True


def pngs(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*.png")}


@pytest.fixture
def second_process(pictures, monkeypatch):
    monkeypatch.setattr(painter, "usable_cores", lambda: 2)
    Path("common").mkdir()
    Path("common/__init__.py").write_text("raise SystemExit('A package of the user was imported.')")
    with closing(painter.Painter(second_process=True)) as started:
        yield started


def test_the_second_process_draws_what_this_one_would(second_process):
    second_process.draw(*REWARDS, "here")
    second_process.draw = lambda *_: pytest.fail("This process had to draw.")
    second_process.add(*REWARDS, "there")
    second_process.finish()
    assert pngs("there") == pngs("here") != {}


def test_no_picture_is_lost_with_the_second_process(second_process):
    second_process._process.kill()
    second_process.add(*REWARDS, "out")
    second_process.finish()
    assert list(pngs("out")) == ["train_rewards_curve.png"]


def test_a_picture_that_fails_there_is_reported_here(second_process):
    Path("file").touch()
    second_process.add(*REWARDS, "file")
    with pytest.warns(ZooWarning, match="could not be drawn"):
        second_process.finish()


def test_zoo_plot_draws_a_runs_pictures_again(pictures, cli, refused):
    quick("q_learning", out="run")
    drawn = pngs("run")
    for path in [*Path("run").rglob("*.png"), Path("run/results/report.html")]:
        path.unlink()
    assert cli("plot", "run").status == 0
    assert pngs("run") == drawn and len(drawn) == 5 and Path("run/results/report.html").exists()
    Path("run/results/eval_rewards.npy").write_bytes(b"")
    assert "Cannot read" in refused("plot", "run")
    Path("run/results/summary.json").unlink()
    assert "did not finish" in refused("plot", "run")


def test_a_sweep_draws_its_runs_pictures_only_on_request(cli):
    words = "sweep", "sarsa", "--set", "steps=300", "--workers", 1, "--out", "out", "--seeds"
    assert cli(*words, 1).status == cli(*words, 2, "--pictures").status == 0
    assert [len(pngs(run)) for run in sorted(Path("out").rglob("seed?"))] == [0, 5]
    assert [path.parts[-3] for path in Path("out").rglob("report.html")] == ["seed2"]
