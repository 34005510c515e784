import os

import numpy as np
import pytest
from PIL import Image, ImageSequence

import zoo
from tests.helpers import ENVS, files_of
from tests.user_envs import Forever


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


class Highway(Forever):
    """As highway-env, it draws nothing under SDL's dummy driver."""

    def render(self):
        return np.full((8, 8, 3), 0 if os.environ["SDL_VIDEODRIVER"] == "dummy" else 255, np.uint8)


@pytest.mark.parametrize("driver", [None, "dummy"])
def test_a_gif_is_drawn_off_screen(cli, monkeypatch, driver):
    if driver:
        monkeypatch.setenv("SDL_VIDEODRIVER", driver)
    cli("watch", "--env", f"{__file__}:Highway", "--max-episode-steps", 2, "--out", "road.gif")
    with Image.open("road.gif") as gif:
        assert np.array(gif.convert("L")).min() > 200
