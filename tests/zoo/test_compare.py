"""`zoo compare` on the zoo's own runs."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import zoo
from tests.helpers import ENVS, edit, edit_json, quick
from tests.user_envs import Forever


@pytest.fixture(scope="module")
def real_run(tmp_path_factory):
    return quick("q_learning", "FrozenLake-v1", out=tmp_path_factory.mktemp("real") / "run").path


@pytest.fixture
def runs(real_run):
    """Copies of a real run with chosen scores, one a seed. Each episode has 10 steps and pays the score."""

    def make(name, scores, episodes=20, kept=None, **config):
        for seed, score in enumerate(scores, 1):
            path = Path("runs", name, str(seed))
            shutil.copytree(real_run, path, ignore=shutil.ignore_patterns("*.png", "*.safetensors"))
            edit_json(path / "config.json", seed=seed, **{"threshold": 4, "optimum": None} | config)
            edit_json(
                path / "results/summary.json",
                last_eval_mean=score,
                eval_mean=kept or score,
                steps=10 * episodes,
            )
            rows = "".join(f"{n},{10 * n},{score},10,{n / 10}\n" for n in range(1, episodes + 1))
            (path / "results/episodes.csv").write_text("episode,step,reward,length,seconds\n" + rows)
            (path / "results/evaluations.csv").write_text(
                f"step,mean,std,seconds\n50,0,0,1\n100,{2 * score},0,2\n"
            )
        return Path("runs", name)

    return make


def legend(comparison, panel=0):
    return [
        text.get_text().replace("\n", " ") for text in comparison.figure.axes[panel].get_legend().get_texts()
    ]


def bands(comparison):
    return [each for each in comparison.figure.axes[0].collections if "FillBetween" in type(each).__name__]


def test_groups_scores_and_the_files(runs, cli):
    runs("slow", [1, 2, 3, 4, 100], lr=0.001)
    runs("fast", [200, 201, 202, 203, 204, 205, 206, 207, 208, 209], lr=0.5)
    result = cli("compare", "runs", "--out", "out")
    assert "q_learning lr=0.5 is better than q_learning lr=0.001" in result.out
    assert "2 of 5" in result.out and "10 of 10" in result.out and "(rough)" in result.out
    assert result.out.endswith("Picture: out/comparison.png\n")
    header, slow, fast = csv.reader(Path("out/comparison.csv").read_text().splitlines())
    assert ",".join(header) == "label,env,runs,steps,score,low,high,unfinished,failed,steps_to_threshold,area"
    assert slow[:5] == ["q_learning lr=0.001", "FrozenLake-v1", "5", "200", "3.0"]
    assert 200 < float(fast[5]) < float(fast[4]) == 204.5 < float(fast[6]) < 209

    comparison = zoo.compare("runs")
    assert legend(comparison) == [
        "q_learning lr=0.001 (5 runs, rough band)",
        "q_learning lr=0.5 (10 runs)",
        "threshold (4)",
    ]
    assert comparison.figure.axes[0].lines[0].get_ydata() == approx(3)
    assert len(bands(comparison)) == 2
    assert comparison.rows[0].worst == 1


def test_the_verdict_follows_the_interval_and_the_number_of_seeds(runs):
    a, b = runs("a", [1, 3, 5, 7, 9], label="a"), runs("b", [2, 4, 6, 8, 10], label="b")
    few = runs("few", [1000] * 4, label="few")
    assert "The seeds cannot tell b and a apart. The difference is 1 " in zoo.compare([a, b]).text
    comparison = zoo.compare([a, few])
    assert "Too few seeds" in comparison.text and "better" not in comparison.text
    assert len(bands(comparison)) == 1
    assert (comparison.rows[1].low, comparison.rows[1].high) == (None, None)


@pytest.mark.parametrize("loss", ["failed", "unfinished", "damaged", "never began"])
def test_a_group_that_lost_a_seed_is_not_ranked(runs, loss):
    runs("steady", [1, 2, 3, 4, 5], label="steady")
    risky = runs("risky", [100, 101, 102, 103, 104, 105], label="risky")
    assert "risky is better than steady" in zoo.compare("runs").text
    (risky / "6/results/summary.json").unlink()
    if loss in ("failed", "never began"):
        (risky / "6/results/failure.txt").write_text("RunError: a NaN\n")
    if loss == "damaged":
        (risky / "6/config.json").write_text("{")
    if loss == "never began":
        (risky / "6/config.json").unlink()
    text = zoo.compare("runs").text
    assert "risky and steady cannot be ranked: risky " in text and "better" not in text


def test_logs_of_which_one_diverged_are_not_ranked():
    for name, base in (("steady", 0), ("risky", 100)):
        for seed in range(6):
            Path(f"{name}_seed{seed}.csv").write_text(f"reward\n1\n{base + seed}\n")
    Path("students.csv").write_text("name,age\nA,20\n")
    assert "risky is better than steady" in zoo.compare(".").text
    Path("risky_seed5.csv").write_text("reward\n1\nnan\n")
    assert "risky and steady cannot be ranked" in zoo.compare(".").text


def test_the_table_gives_the_last_model_unless_asked(runs):
    runs("a", [1], kept=9)
    assert [zoo.compare("runs", model=model).rows[0].score for model in ("last", "kept")] == [1, 9]


@pytest.mark.parametrize(
    ("options", "last_point"),
    [
        ({}, [200, 3]),
        ({"x": "episodes"}, [20, 3]),
        ({"x": "seconds"}, [2, 3]),
        ({"metric": "eval"}, [100, 6]),
    ],
)
def test_a_curve_ends_where_its_data_ends(runs, options, last_point):
    runs("short", [3, 3], label="a")
    runs("long", [5], episodes=5000, label="b")
    assert zoo.compare("runs", **options).figure.axes[0].lines[1].get_xydata()[-1].tolist() == last_point


def test_other_environments_arguments_and_time_limits_get_their_own_panels(runs):
    runs("a", [1]), runs("b", [2], env_args={"map_name": "8x8"}), runs("c", [3], env="Taxi-v4")
    runs("d", [4], env="Taxi-v4", max_episode_steps=7)
    comparison = zoo.compare("runs")
    assert [(row.env, row.runs) for row in comparison.rows] == [
        ("FrozenLake-v1", 1),
        ("FrozenLake-v1 map_name=8x8", 1),
        ("Taxi-v4 max_episode_steps=100", 1),
        ("Taxi-v4 max_episode_steps=7", 1),
    ]
    assert len(comparison.figure.axes) == 4


def test_factories_that_make_different_environments_are_never_pooled(refused):
    for length in (2, 4):
        for seed in (1, 2):
            quick(
                "random_agent",
                lambda n=length: Forever(n),
                seed=seed,
                max_episode_steps=9,
                out=f"runs/{length}{seed}",
            )
    rows = zoo.compare("runs").rows
    assert [(row.env.split()[0], row.runs, row.score) for row in rows] == [
        ("Forever", 2, 2),
        ("Forever", 2, 4),
    ]
    assert "--env FILE.py:FACTORY" in refused("eval", "runs/21")
    quick("random_agent", Forever, max_episode_steps=9, out="class")
    assert f"--env {ENVS}:Forever" in refused("eval", "class")


def test_runs_before_and_after_an_edit_stand_apart_and_a_repeat_counts_once(cli):
    cli("new", "mine", "--from", "sarsa")
    before = [quick("mine", seed=seed, save=True) for seed in (1, 1, 2)]
    edit("mine/agent.py", "lr * error", "lr * error / 2")
    after = quick("mine")
    comparison = zoo.compare([after, "outputs", before[0].path])
    assert [(row.label[:13], row.runs) for row in comparison.rows] == [
        ("mine code=v1:", 2),
        ("mine code=v2:", 1),
    ]
    assert comparison.text.count("counts once") == 1
    assert legend(comparison)[-1] == "exact optimum (-13)"


def test_unfinished_failed_and_damaged_runs_are_shown_as_such(runs):
    group, lone = runs("a", [1, 1, 50, 50, 50]), runs("b", [9], label="b")
    for path in (group / "3", group / "4", lone / "1"):
        (path / "results/summary.json").unlink()
    (group / "4/results/failure.txt").write_text("RunError: a NaN\n")
    with (group / "3/results/episodes.csv").open("a") as file:
        file.write("21,21")
    (group / "5/config.json").write_text("{")
    comparison = zoo.compare("runs")
    assert [(row.label, row.runs, row.score) for row in comparison.rows] == [
        ("q_learning", 2, 1),
        ("b (unfinished)", 0, None),
    ]
    assert legend(comparison)[0] == "q_learning (2 runs, 1 unfinished, 1 failed)"
    assert all(
        words in comparison.text
        for words in ("failed: RunError: a NaN", "3 is unfinished", "config.json is damaged")
    )


def test_a_label_stays_text(runs, cli):
    labels = ["=1+1", r"_cost $\nosuch$ 50%", 'a, "b"']
    for number, label in enumerate(labels):
        runs(str(number), [1], label=label)
    for format, start in (("svg", b"<?xml"), ("pdf", b"%PDF")):
        assert cli("compare", "runs", "--format", format, "--out", "out").status == 0
        assert Path(f"out/comparison.{format}").read_bytes().startswith(start)
    assert all(f">{label} (1 run)<" in Path("out/comparison.svg").read_text() for label in labels[:2])
    written = [row["label"] for row in csv.DictReader(Path("out/comparison.csv").read_text().splitlines())]
    assert written == ["'=1+1", *labels[1:]]


def test_one_episode_is_a_visible_point_and_the_legend_is_clear_of_the_data(runs):
    runs("a", [1], episodes=1, label="a long label " * 9)
    figure = zoo.compare("runs").figure
    figure.draw_without_rendering()
    (axes,) = figure.axes
    assert (axes.lines[0].get_marker(), axes.lines[0].get_xydata().tolist()) == ("o", [[10, 1]])
    box = axes.get_legend().get_window_extent()
    assert axes.bbox.x1 <= box.x0 and box.x1 <= figure.bbox.x1


def test_a_run_that_ended_no_episode_compares(runs):
    run = quick("ppo", "Pendulum-v1", steps=1, out="run")
    assert len(run.rewards) == 0
    assert "no curve" in legend(zoo.compare("run"))[0]


def test_scores_from_logs_and_from_evaluation_are_never_mixed_silently(runs):
    runs("a", [1] * 5)
    Path("theirs.csv").write_text("step,reward\n" + "".join(f"{n},{n}\n" for n in range(1, 21)))
    comparison = zoo.compare(["runs", "theirs.csv"])
    assert (comparison.rows[1].label, comparison.rows[1].score) == ("theirs (training log)", 19.5)
    assert "cannot be ranked" in comparison.text


def test_a_runs_episodes_may_pass_through_a_spreadsheet(runs):
    path = runs("a", [1.5]) / "1/results/episodes.csv"
    path.write_bytes(
        path.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert zoo.compare("runs").figure.axes[0].lines[0].get_ydata() == approx(1.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "no run, folder or file"),
        (["empty"], "holds no runs"),
        (["runs", "--x", "time"], "steps or episodes or seconds"),
        (["runs", "--format", "bmp"], "png or svg or pdf"),
        (["runs", "--smooth", "0"], "at least 1"),
        (["runs", "newer"], "Upgrade Study Zoo"),
    ],
)
def test_a_wrong_request_is_refused(runs, refused, words, message):
    shutil.copytree(runs("a", [1]) / "1", "newer")
    Path("newer/config.json").write_text(json.dumps({"format": 99}))
    Path("empty").mkdir()
    assert message in refused("compare", *words)


def test_memory_and_folder_give_the_same_curve():
    run = quick("dqn", out="run")
    for metric in ("train", "eval"):
        curves = [
            zoo.compare(each, metric=metric).figure.axes[0].lines[0].get_xydata() for each in (run, "run")
        ]
        assert np.array_equal(*curves)


def test_y_draws_a_logged_scalar_instead_of_the_reward(runs, refused):
    group, _ = runs("a", [1, 3]), runs("b", [5], label="b")
    name = r"=loss $\nosuch$"
    for seed in (1, 2):
        text = f"step,epsilon,'{name}\n50,1,\n100,1,{seed}\n200,1,{10 * seed}\n"
        (group / f"{seed}/results/metrics.csv").write_text(text)
    comparison = zoo.compare("runs", "out", y=name, format="svg")
    assert f">{name}<" in Path("out/comparison.svg").read_text()
    assert comparison.figure.axes[0].lines[0].get_xydata().tolist() == [[100, 1.5], [200, 15]]
    assert legend(comparison) == ["q_learning (2 runs)", "b (1 run, no curve)"]  # And no threshold.
    assert [row.score for row in comparison.rows] == [2, 5]
    assert f"no {name} to draw for runs/b/1" in comparison.text
    for options, last_point in [({"x": "episodes"}, [20, 15]), ({"x": "seconds", "smooth": 2}, [2, 8.25])]:
        line = zoo.compare(group, y=name, **options).figure.axes[0].lines[0]
        assert line.get_xydata()[-1].tolist() == last_point
    assert "Choose from: epsilon, " in refused("compare", group, "--y", "los")


def test_y_draws_a_run_in_memory():
    run = quick("q_learning", epsilon_start=0.25, epsilon_end=0.25)
    assert zoo.compare(run, y="epsilon").figure.axes[0].lines[0].get_ydata() == approx(0.25)
