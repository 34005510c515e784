"""`zoo tune`."""

import json
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import zoo
from common.runner.loading.algorithm import find_algorithm
from zoo._tune import verdict
from zoo._tune.best import save_best
from zoo._tune.ranges import read_ranges
from zoo._tune.search import Search, Trial

LAKE = ("q_learning", "--env", "FrozenLake-v1", "--set", "steps=3000", "eval_episodes=50", "eval_every=500")
SEARCH = ("tune", *LAKE, "--vary", "lr=0.003..1", "gamma=0.5,0.99", "--seeds", 5, "--quiet")


def trials(out):
    return json.loads(Path(out, "search.json").read_text())["trials"]


@pytest.mark.slow
def test_it_stops_poor_trials_confirms_on_new_seeds_and_goes_on_after_an_interrupt(cli, refused, monkeypatch):
    result = cli(*SEARCH, "--trials", 14, "--workers", 1, "--out", "whole")
    assert result.status == 0 and "95% interval" in result.out
    whole = trials("whole")
    stopped = [each for each in whole if each["state"] == "stopped"]
    assert stopped and all(
        each["best_so_far"][-1] < each["bars"][len(each["best_so_far"]) - 1] for each in stopped
    )
    assert len(list(Path("whole/trials").rglob("summary.json"))) == 14 - len(stopped)
    searched, confirmed = (
        [json.loads(path.read_text()) for path in Path("whole", part).rglob("config.json")]
        for part in ("trials", "confirmation")
    )
    assert len(confirmed) == 10 and not {run["seed"] for run in searched} & {run["seed"] for run in confirmed}

    best = max((each for each in whole if each["state"] == "finished"), key=lambda each: each["score"])
    again = zoo.train("q_learning", config="whole/best.toml", seed=best["number"], save=False, quiet=True)
    assert again.summary["eval_mean"] == best["score"]

    def propose_and_interrupt(search):
        trial = propose(search)
        if trial.number == 8:
            raise KeyboardInterrupt
        return trial

    propose = Search.propose
    with monkeypatch.context() as patch:
        patch.setattr(Search, "propose", propose_and_interrupt)
        assert cli(*SEARCH, "--trials", 14, "--workers", 1, "--out", "cut").status == 130
    assert cli(*SEARCH, "--trials", 14, "--workers", 1, "--out", "cut").status == 0
    assert trials("cut") == whole
    assert "other ranges" in refused("tune", *LAKE, "--vary", "lr=0.1..1", "--out", "whole")


def test_best_toml_holds_no_absolute_path_and_a_rerun_keeps_an_edit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("zoo._tune._confirm", lambda *arguments: None)
    Path("track.txt").write_text("S.F")
    task = (
        "monte_carlo",
        "--env-args",
        f"track={tmp_path / 'track.txt'}",
        "--set",
        "steps=50",
        "eval_episodes=1",
    )
    words = ("tune", *task, "--vary", "gamma=0.5..1", "--trials", 1, "--quiet", "--out", "out")
    assert cli(*words).status == 0
    written = Path("out/best.toml").read_text()
    assert tomllib.loads(written)["env_args"]["track"] == "track.txt"

    Path("out/best.toml").write_text("# Mine\n" + written)
    assert "--config out/best-trial1.toml" in cli(*words).out
    assert Path("out/best.toml").read_text() == "# Mine\n" + written
    assert Path("out/best-trial1.toml").read_text() == written


def test_a_better_trial_replaces_a_best_toml_that_was_not_edited():
    for number in (1, 2):
        path = save_best(f"lr = {number}\n", Trial(number, {}, []), Search(Path(), "", {}), Path())
    assert (path.name, path.read_text()) == ("best.toml", "lr = 2\n")


@pytest.mark.slow
def test_it_runs_on_a_cluster(cli):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert (
            cli(*SEARCH, "--trials", 9, "--scheduler", cluster.scheduler_address, "--out", "out").status == 0
        )
    assert len(trials("out")) == 9 and {each["state"] for each in trials("out")} <= {"finished", "stopped"}
    assert 0.003 <= tomllib.loads(Path("out/best.toml").read_text())["lr"] <= 1


def test_a_gain_within_the_noise_is_called_so():
    scores = np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10])
    assert "within the noise" in verdict(scores + 0.5, scores)
    assert "They are better" in verdict(scores + 20, scores)
    assert "They are worse" in verdict(scores - 20, scores)


def test_a_range_of_a_factor_of_ten_is_searched_in_its_logarithm():
    varied = {"lr": ["1e-4..1e-2"], "gamma": ["0.9..0.99"], "batch-size": ["8..256"], "hidden": ["8 8", "16"]}
    lr, gamma, batch_size, hidden = read_ranges(find_algorithm("dqn"), varied).values()
    assert (lr.log, gamma.log, type(batch_size.low), hidden.choices) == (True, False, int, ("8 8", "16"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "--vary"),
        (("--vary", "lr=0.1"), "LOW..HIGH"),
        (("--vary", "lr=1..0.1"), "lower number"),
        (("--vary", "gamma=0.5..2"), "from 0 to 1"),
        (("--vary", "lrr=0.1..1"), "Did you mean lr?"),
        (("--vary", "keep=best..last"), "not a number"),
        (("--vary", "seed=1..9"), "cannot be tuned"),
        (("--vary", "lr=0.1..1", "--seeds", 2), "at least 5"),
        (("--vary", "lr=0.1..1", "--seeds", 1_000_000), "at most 5,000"),
    ],
)
def test_a_wrong_request_is_refused(refused, words, cause):
    assert cause in refused("tune", "q_learning", *words, "--out", "out")


def test_a_missing_extra_gets_one_line(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert '".[tune]"' in refused("tune", "q_learning", "--vary", "lr=0.1..1", "--out", "out")
