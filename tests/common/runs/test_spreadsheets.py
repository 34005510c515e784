"""A run's CSV files, when a spreadsheet has saved them again or keeps them open."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from common.errors import ZooWarning
from common.runner.folder.episodes import EpisodeLog, read_episodes
from common.runner.folder.tables import read_rows, write_table
from tests.helpers import files_of, outcome, quick, run_process

EPISODES = Path("run/results/episodes.csv")
HEADER = "episode,step,reward,length,seconds\n"
ROWS = [[1, 10, -1.5, 10, 0.25], [2, 30, 2, 20, 12.5]]
TEXT = HEADER + "1,10,-1.5,10,0.2500\n2,30,2.0,20,12.5000\n"


def by_reward(text):
    header, *rows = text.splitlines(keepends=True)
    return header + "".join(sorted(rows, key=lambda row: -float(row.split(",")[2])))


SAVED_AGAIN = {
    "CR LF": lambda text: text.replace("\n", "\r\n"),
    "shorter numbers": lambda text: text.replace(".0,", ",").rstrip(),
    "German": lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "remarks": lambda text: text.replace("\n", ",good\n"),
    "sorted": by_reward,
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_load_and_resume_keep_every_episode(cli, save):
    rewards = quick("q_learning", episodes=30, out="run").rewards
    quick("q_learning", episodes=30, out="untouched")
    saved = save(EPISODES.read_text()).encode()
    EPISODES.write_bytes(saved)
    assert np.array_equal(zoo.load("run").rewards, rewards)
    with pytest.warns(ZooWarning, match=r"is a copy of it\.$"):
        assert cli("resume", "run", "--steps", 7000).status == 0
    assert cli("resume", "untouched", "--steps", 7000).status == 0
    assert outcome("run") == outcome("untouched")
    assert Path(f"{EPISODES}.bak").read_bytes() == saved


@pytest.mark.parametrize("line", [1, 3, -1])
def test_a_run_that_lost_an_episode_is_refused_and_left_alone(refused, line):
    quick("q_learning", episodes=5, out="run")
    lines = EPISODES.read_text().splitlines()
    del lines[line]
    EPISODES.write_text("\r\n".join(lines) + "\r\n" * 50)
    before = files_of("run")
    assert "lacks episodes" in refused("resume", "run", "--steps", 7000)
    assert files_of("run") == before


@pytest.mark.parametrize("count", [2, None])
@pytest.mark.filterwarnings("ignore:Another program")
@pytest.mark.parametrize("text", [TEXT + "3,4\0\0\0", (TEXT + "3,40,1.0,10,13.0000\n").replace("\n", "\r\n")])
def test_what_came_after_the_checkpoint_is_dropped(text, count):
    path = Path("episodes.csv")
    path.write_bytes(text.encode())
    assert EpisodeLog(path, len(TEXT), count).sync() == len(TEXT)
    assert path.read_bytes() == TEXT.encode()


def test_rounded_rewards_get_a_warning():
    Path("episodes.csv").write_text(TEXT)
    with pytest.warns(ZooWarning, match="rounded"):
        assert EpisodeLog(Path("episodes.csv"), len(TEXT) + 9, 2).read().tolist() == ROWS


@pytest.mark.parametrize("end", ["3", "3,40,1", "3,40,1.0,10,", "3,40,1.0,10,1"])
def test_a_last_line_that_is_cut_off_is_left_out(end):
    Path("episodes.csv").write_text(TEXT + end)
    assert read_episodes(Path("episodes.csv")).tolist() == ROWS


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(["\n", "\r\n"])
)
def test_numbers_come_back_exactly(rewards, line_end):
    path = Path("episodes.csv")
    log = EpisodeLog(path)
    log.add([(n, n, reward, 1, 0.0) for n, reward in enumerate(rewards, 1)])
    log.sync()
    path.write_bytes(path.read_text().replace("\n", line_end).encode())
    assert read_episodes(path)[:, 2].tolist() == log.read()[:, 2].tolist() == rewards
    rows = [{"step": n, "-loss": reward} for n, reward in enumerate(rewards)] + [{"step": 99_999}]
    write_table(Path("metrics.csv"), rows, ["step"])
    assert read_rows(Path("metrics.csv")) == rows


def test_evaluations_may_pass_through_a_spreadsheet():
    Path("evaluations.csv").write_text("Step;Mean;Std;Seconds;Remark\r\n1.200;-1,5;0;2;good\r\n;;;;\r\n")
    assert read_rows(Path("evaluations.csv")) == [{"step": 1200, "mean": -1.5, "std": 0, "seconds": 2}]


@pytest.fixture
def locked(monkeypatch):
    """The names of the files that can be read, but not written or replaced, as on Windows."""
    names, real_open, real_replace = set(), Path.open, os.replace

    def check(path):
        if Path(path).name in names:
            raise PermissionError(13, "Permission denied", str(path))

    def open_file(path, mode="r", *arguments, **options):
        if set(mode) & set("wa+"):
            check(path)
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)
    monkeypatch.setattr(os, "replace", lambda source, target: check(target) or real_replace(source, target))
    return names


def test_the_log_is_written_once_the_spreadsheet_lets_go(locked):
    path = Path("episodes.csv")
    log = EpisodeLog(path)
    log.sync()
    locked.add(path.name)
    log.add([(1, 10, -1.5, 10, 0.25)])
    log.flush()
    with pytest.warns(ZooWarning, match="open in a spreadsheet") as caught:
        log.sync(), log.sync()
    assert (len(caught), path.read_text(), read_episodes(path).tolist()) == (1, HEADER, ROWS[:1])
    locked.clear()
    log.add([(2, 30, 2.0, 20, 12.5)])
    log.sync()
    assert files_of(".") == {path: TEXT.encode()}


def test_a_file_that_is_saved_during_training_loses_no_episode():
    path = Path("episodes.csv")
    log = EpisodeLog(path)
    log.add([(1, 10, -1.5, 10, 0.25)])
    log.sync()
    path.write_text(HEADER)
    log.add([(2, 30, 2.0, 20, 12.5)])
    log.flush(), log.sync()
    assert path.read_text() == TEXT


def test_a_run_goes_on_while_its_files_are_locked(cli, locked):
    for name in ("run", "untouched"):
        quick("q_learning", out=name)
    assert cli("resume", "untouched", "--steps", 900).status == 0
    locked.update(["episodes.csv", "evaluations.csv", "metrics.csv"])
    with pytest.warns(ZooWarning, match="open in a spreadsheet"):
        assert cli("resume", "run", "--steps", 900).status == 0
    assert np.array_equal(zoo.load("run").rewards, zoo.load("untouched").rewards)
    assert zoo.compare("run", metric="eval").figure.axes[0].lines[0].get_xdata()[-1] >= 900

    locked.clear()
    for name in ("run", "untouched"):
        assert cli("resume", name, "--steps", 1500).status == 0
    assert outcome("run") == outcome("untouched")
    assert not list(Path("run").rglob("*.new"))


def test_training_in_memory_does_not_import_pandas():
    script = "import sys, zoo; zoo.train('sarsa', steps=50, save=False); print('pandas' in sys.modules)"
    assert run_process(sys.executable, "-c", script).stdout.endswith("False\n")
