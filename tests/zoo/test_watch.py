import numpy as np
import pytest
from PIL import Image, ImageSequence

import zoo
from tests.helpers import ENVS, files_of


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)


def test_the_gif_shows_each_step(cli):
    zoo.train("value_iteration", out="run", quiet=True)
    before = files_of("run")
    assert "reward -13 in 13 steps" in cli("watch", "run", "--out", "films/cliff.gif").out
    with Image.open("films/cliff.gif") as gif:
        frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    assert len(frames) == 14
    goal = (-24, -24)  # The middle of the last cell: green until the orange agent stands on it.
    assert frames[0][goal].argmax() == 1 and frames[-1][goal].argmax() == 0
    assert files_of("run") == before


def test_random_play_and_a_long_episode(cli):
    assert cli("watch", "--env", "CartPole-v1", "--episodes", 2).out.count("Episode") == 2
    assert (
        cli("watch", "--env", f"{ENVS}:Forever", "--max-episode-steps", 3000, "--out", "long.gif").status == 0
    )
    with Image.open("long.gif") as gif:
        assert 250 <= gif.n_frames <= 501


def test_the_window(cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    flips = []
    monkeypatch.setattr("pygame.display.flip", lambda: flips.append(1))
    assert cli("watch", "--env", "zoo/KeyDoor-v0", "--max-episode-steps", 2, "--window").status == 0
    assert len(flips) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a run folder"),
        (["--env", "CartPole-v1", "--window"], "no screen"),
        (["--env", "CartPole-v1", "--out", "film.mp4"], ".gif"),
        (["--env", f"{ENVS}:Walk"], "draws no picture"),
    ],
)
def test_a_wrong_request_is_refused(refused, words, message):
    assert message in refused("watch", *words)
