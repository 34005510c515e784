"""`zoo sweep`, on local processes and on a real Dask cluster on loopback."""

import json
import os
import pickle
import pickletools
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import zoo
from tests.helpers import ENVS, ZOO, alive, edit, files_of, outcome, started, wait_for
from zoo._sweep import receive, worker
from zoo._sweep.plan import plan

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
        (f"q_learning --seeds {2**63}", "The limit is"),
        ("q_learning --seeds 10000 --workers 10000", "--workers is at most"),
        ("q_learning --metric eval --set eval_every=0", "eval_every is 0"),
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


def test_a_varied_path_does_not_get_into_the_names_of_folders(tmp_path):
    Path("a.txt").write_text("S.F")
    (job,) = plan(["monte_carlo"], range(1, 2), {}, {"env_args.track": [str(tmp_path / "a.txt")]}, None)
    assert "/env_args.track=a.txt-" in job.variant


def test_a_run_that_was_lost_before_it_began_is_reported_and_repeated():
    jobs = plan(["q_learning"], range(1, 3), {"steps": 200, "eval_episodes": 2}, {}, None)
    first, second = (Path("out", job.place) for job in jobs)
    worker.train(jobs[0], first, lambda share: None)
    receive(second, worker.Outcome("Its worker was lost.\nSee /home/ada/worker.log"))
    assert (second / "results/failure.txt").read_text().endswith("See worker.log\n")
    assert "seed2 failed before it began: Its worker was lost." in zoo.compare("out").text
    assert not worker.train(jobs[1], second, lambda share: None).error
    assert [row.runs for row in zoo.compare("out").rows] == [2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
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


@pytest.mark.parametrize("file", ["models/checkpoint.safetensors", "config.json", "results/episodes.csv"])
def test_a_damaged_run_starts_again_and_its_folder_is_kept(file):
    (job,) = plan(["q_learning"], range(1, 2), {"steps": 200, "eval_episodes": 2}, {}, None)
    path = Path("out", job.place)
    worker.train(job, path, lambda share: None)
    whole = outcome(path)
    (path / "results/summary.json").unlink()
    os.truncate(path / file, 30)
    result = worker.train(job, path, lambda share: None)
    assert not result.error and re.search(f"{file}.*starts again.*seed1-old1", " ".join(result.notes))
    assert outcome(path) == whole
    assert (path.with_name(".seed1-old1") / file).stat().st_size == 30
    assert [row.runs for row in zoo.compare(["out"]).rows] == [1]


def test_paths_travel_as_text_and_a_windows_folder_keeps_its_name(cli):
    cli("new", "mine", "--from", "q_learning")
    shutil.copy(ENVS, "maze.py")
    (job,) = plan(["mine"], range(1), {"env": "maze.py:Counting", "steps": 50}, {}, None)
    job = replace(job, origin=job.origin | {"algo_folder": r"C:\Users\me\mine"})
    result = worker.train(job, Path("run"), lambda share: None)
    assert json.loads(Path("run/config.json").read_text())["algo"] == "mine"
    words = [word for _, word, _ in pickletools.genops(pickle.dumps((job, result))) if isinstance(word, str)]
    assert not [word for word in words if word.startswith("pathlib")]


@contextmanager
def dask_cluster(home, workers, *flags):
    """A scheduler and its workers, which run in a folder of their own."""
    home.mkdir()
    dask = [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    options = {"cwd": home, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        scheduler = [*dask, "scheduler", *loopback, "--port", 0, "--scheduler-file", "address.json"]
        stack.enter_context(started(*scheduler, **options))
        file = home / "address.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        words = [*dask, "worker", address, *loopback, "--nthreads", 1, "--local-directory", home, *flags]
        yield address, {stack.enter_context(started(*words, **options)).pid for _ in range(workers)}


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path / "cluster", 2, "--no-nanny") as address_and_workers:
        yield address_and_workers


def busy_workers():
    return {psutil.Process(pid).ppid() for pid in stepping(".") if alive(pid)}


GREEDY = """
import ctypes, multiprocessing, os, time
import gymnasium, numpy

class Greedy(gymnasium.Wrapper):
    def __init__(self, fault):
        super().__init__(gymnasium.make("FrozenLake-v1"))
        self.fault, self.calls = fault, 0

    def step(self, action):
        self.calls += 1
        if self.calls == 150 and self.fault == "segfault":
            ctypes.string_at(0)
        if self.calls == 150 and self.fault == "exit":
            os._exit(3)
        if self.calls == 150 and self.fault == "memory":
            self.hoard = numpy.ones(800_000_000, numpy.uint8)
            time.sleep(30)
        if self.calls == 150 and self.fault == "child":  # No fault: an environment may start processes.
            multiprocessing.get_context("fork").Process(target=int).start()
        return super().step(action)
"""


@pytest.mark.slow
def test_a_run_that_crashes_or_fills_its_dask_worker_fails_alone_with_its_cause(cli, tmp_path):
    Path("greedy.py").write_text(GREEDY)
    env = ["--env", "greedy.py:Greedy", "--vary", "env_args.fault=segfault,sound,memory,exit,child"]
    # As the docs start it, under a nanny.
    with dask_cluster(tmp_path / "cluster", 1, "--memory-limit", "700MB") as (address, _):
        words = ["--seeds", 1, "--scheduler", address, "--out", "out", *TINY]
        result = cli("sweep", "q_learning", *env, *words, "--set", "eval_every=0")
        errors = [line for line in result.err.splitlines() if line.startswith("error:")]
        assert (result.status, len(errors), len(finished())) == (1, 3, 2), result.err
        causes = {"segfault": "Segmentation fault", "memory": "memory limit of 700 MB", "exit": "status 3"}
        for fault, cause in causes.items():
            assert any(f"fault={fault}" in line and cause in line for line in errors)
        assert result.out.count("q_learning (failed)") == 3
        assert not list(Path("out").rglob("code"))  # The algorithm is a bundled one there too.

        cli("new", "large", "--from", "q_learning")
        with Path("large/agent.py").open("a") as file:
            file.write(
                "\nclass Agent(Agent):\n"
                "    def __init__(self, *arguments):\n"
                "        super().__init__(*arguments)\n"
                "        self.room = np.zeros(150_000_000, np.uint8)\n"
            )
        with pytest.warns(UserWarning, match="comes without its checkpoint"):
            assert cli("sweep", "large", *words, "--out", "large_out").status == 0


@pytest.mark.slow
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
        wait_for(lambda: busy_workers() == workers)
        os.kill(min(workers), signal.SIGKILL)
        Path("wait").unlink()
        process.communicate(timeout=120)
    assert process.returncode == 0
    assert len(finished()) == 4
    for path in finished():
        assert outcome(path) == alone(path, "mine", env="maze.py:Maze")
        assert (path / "code/from-step-0/agent.py.txt").read_bytes() == Path("mine/agent.py").read_bytes()
    run = zoo.load(finished()[0], algo="mine", env="maze.py:Maze")
    assert (run.summary["env"], run._record["env_args"]["bonus"]) == ("maze.py:Maze", "bonus.txt")
    assert [row.runs for row in zoo.compare(["out", "outputs"]).rows] == [4]

    # Ctrl-C frees the worker that is left: a later sweep would otherwise wait behind this one's endless run.
    Path("wait").touch()
    for pid in stepping("."):
        Path(str(pid)).unlink()
    with started(*ZOO, "sweep", "mine", *env, "--scheduler", address, "--set", "steps=1e9") as process:
        wait_for(lambda: max(workers) in busy_workers())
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
