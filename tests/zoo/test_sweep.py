"""`zoo sweep`, on local processes and on a real Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import zoo
from tests.helpers import ENVS, ZOO, alive, edit, files_of, outcome, started, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*has no time limit")
TINY = ["--set", "steps=200", "eval_episodes=2", "interim_episodes=1", "--quiet"]


def finished(folder="out"):
    return sorted(path.parents[1] for path in Path(folder).rglob("summary.json"))


def alone(path, algo, **options):
    """The same run, made without a sweep."""
    return outcome(zoo.train(algo, config=path / "config.json", quiet=True, **options).path)


def stepping(folder):
    return [int(path.name) for path in Path(folder).iterdir() if path.name.isdigit()]


def test_every_combination_runs_once_and_an_edit_is_noticed(cli):
    cli("new", "mine", "--from", "sarsa")
    words = ["sweep", "q_learning", "mine", "--seeds", 2, "--vary", "lr=0.1,1e-1,0.5", "--out", "out", *TINY]
    result = cli(*words)
    assert result.status == 0
    assert all(f"{algo} lr={lr} " in result.out for algo in ("q_learning", "mine") for lr in (0.1, 0.5))
    assert len(finished()) == 8 and Path("out/comparison.png").exists()
    assert outcome(finished()[0]) == alone(finished()[0], "mine")

    before = files_of(finished()[0].parents[2])
    assert "8 of 8 runs are already finished" in cli(*words).out
    edit("mine/agent.py", "lr * error", "lr * error / 2")
    with pytest.warns(UserWarning, match="of mine changed"):
        assert "mine lr=0.5 code=v2" in cli(*words).out
    assert len(finished()) == 12
    assert before.items() <= files_of("out").items()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("q_learning --vary lr=0.1,7", "--lr must be"),
        ("q_learning --vary lrr=0.1", "Did you mean lr?"),
        ("q_learning random_agent --set lr=0.1", "random_agent has no setting"),
        ("q_learning --vary env=FrozenLake-v1,CartPole-v1", "does not fit CartPole-v1"),
        ("q_learning --vary seed=1,2", "--seeds"),
        ("q_learning --seeds 100000", "The limit is"),
        ("q_learning --format bmp", "png or svg"),
    ],
)
def test_nothing_starts_unless_all_can(refused, words, message):
    assert message in refused("sweep", *words.split(), "--out", "out")


def test_a_failed_or_killed_run_does_not_stop_the_rest(cli):
    env = ["--env", f"{ENVS}:Faulty", "--env-args", "at=150", "--vary", "env_args.fault=kill,crash,nan,stray"]
    with pytest.warns(UserWarning, match="outside its space"):
        result = cli("sweep", "random_agent", *env, "--seeds", 1, "--workers", 1, "--out", "out", *TINY)
    assert result.status == 1
    assert all(words in result.err for words in ("was killed", "ZeroDivisionError", "NaN observation"))
    assert result.out.count("random_agent (failed)") == 3
    assert len(finished()) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_sweep_and_the_same_command_goes_on(cli, number):
    Path("wait").touch()
    env = ["--env", f"{ENVS}:Slow", "--env-args", f"folder={Path.cwd()}"]
    words = [
        "sweep",
        "q_learning",
        *env,
        "--seeds",
        3,
        "--workers",
        2,
        "--out",
        "out",
        *TINY,
        "--set",
        "eval_every=0",
    ]
    with started(*ZOO, *words, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(stepping(".")) == 2)
        # Ctrl-C reaches the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        message = process.communicate(timeout=60)[1]
    if number == signal.SIGINT:
        assert process.returncode == 130
        assert "The same command goes on" in message and "Traceback" not in message
        assert not any(map(alive, stepping(".")))
    wait_for(lambda: not any(map(alive, stepping("."))), 10)
    assert not finished()
    Path("wait").unlink()
    assert cli(*words).status == 0
    assert len(finished()) == 3
    assert outcome(finished()[0]) == alone(finished()[0], "q_learning", env=env[1])


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, which run in a folder of their own."""
    home = tmp_path / "cluster"
    home.mkdir()
    dask, loopback = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    )
    options = {"cwd": home, "stderr": subprocess.DEVNULL}
    with started(*dask, "scheduler", *loopback, "--port", 0, "--scheduler-file", "address.json", **options):
        file = home / "address.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = [
            *dask,
            "worker",
            address,
            *loopback,
            "--nthreads",
            1,
            "--no-nanny",
            "--local-directory",
            home,
        ]
        with started(*worker, **options) as first, started(*worker, **options) as second:
            yield address, {first.pid, second.pid}


def test_a_cluster_gets_the_users_files_and_survives_a_lost_worker(cli, cluster):
    address, workers = cluster
    cli("new", "mine", "--from", "q_learning")
    edit("mine/agent.py", "lr * error", "lr * error / 2")
    Path("helper.py").write_text(ENVS.read_text())
    Path("bonus.txt").write_text("5")
    Path("maze.py").write_text(
        "import gymnasium, helper\n"
        "def Maze(folder, bonus):\n"
        "    extra = int(open(bonus).read())\n"
        "    return gymnasium.wrappers.TransformReward(helper.Slow(folder), lambda reward: reward + extra)\n"
    )
    Path("wait").touch()
    env = ["--env", "maze.py:Maze", "--env-args", f"folder={Path.cwd()}", "bonus=bonus.txt"]
    words = ["sweep", "mine", *env, "--seeds", 4, "--scheduler", address, "--out", "out", *TINY]
    with started(*ZOO, *words, stdout=subprocess.PIPE) as process:
        wait_for(lambda: set(stepping(".")) == workers)
        os.kill(min(workers), signal.SIGKILL)
        Path("wait").unlink()
        process.communicate(timeout=120)
    assert process.returncode == 0
    assert len(finished()) == 4
    for path in finished():
        assert outcome(path) == alone(path, "mine", env="maze.py:Maze")
    run = zoo.load(finished()[0], algo="mine", env="maze.py:Maze")
    assert (run.summary["env"], run.config.env_args["bonus"]) == ("maze.py:Maze", "bonus.txt")
    assert [row.runs for row in zoo.compare(["out", "outputs"]).rows] == [4]

    # Ctrl-C frees the worker that is left: a later sweep would otherwise wait behind this one's endless run.
    Path("wait").touch()
    Path(str(max(workers))).unlink()
    with started(*ZOO, "sweep", "mine", *env, "--scheduler", address, "--set", "steps=1e9") as process:
        wait_for(lambda: max(workers) in stepping("."))
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    with started(
        *ZOO,
        "sweep",
        "dqn",
        "--seeds",
        1,
        "--scheduler",
        address,
        "--out",
        "deep",
        *TINY,
        "--set",
        "learning_starts=50",
    ) as process:
        assert process.wait(timeout=120) == 0
    assert outcome(finished("deep")[0]) == alone(finished("deep")[0], "dqn")


def test_a_scheduler_that_is_not_there_is_refused(refused, monkeypatch):
    monkeypatch.setattr("zoo._sweep.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert "No Dask scheduler answers" in refused("sweep", "sarsa", "--scheduler", address)
