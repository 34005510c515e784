"""`zoo compare --format html`."""

import html
import re
import shutil
from pathlib import Path

import pytest

import zoo
from tests.helpers import ENVS, edit_json, quick

LABEL = '<img src=x onerror="document.title=1"> 结果 & $x$ ' + "long" * 20


@pytest.fixture
def page():
    for seed in range(1, 6):
        quick("q_learning", seed=seed, label=LABEL, lr=0.4, max_episode_steps=30, out=f"runs/a{seed}")
        quick("sarsa", seed=seed, lr=0.2, max_episode_steps=30, out=f"runs/b{seed}")
    return zoo.compare("runs", "out", format="html").path


def test_the_page_has_each_part_and_labels_stay_text(page):
    text = page.read_text("utf-8")
    assert "<img src=x" not in text and "&lt;img src=x" in text
    assert "<td>lr</td><td>0.4</td><td>0.2</td>" in text
    assert text.count("data:image/png") == 3 and text.count("data:image/gif") == 2
    for group in "ab":
        faults = sum(not zoo.diagnose(run).passed for run in Path("runs").glob(f"{group}*"))
        assert f"Diagnosis: {faults} of 5 examined runs have a fault" in text
    assert text.count("<pre>") == 2


def test_it_runs_no_code_that_a_run_names_and_says_what_is_missing():
    quick("dqn", f"{ENVS}:Walk", out="own")
    Path("log.csv").write_text("episode,reward\n1,0\n2,1\n")
    in_memory = quick("bandit")
    text = zoo.compare(["own", "log.csv", in_memory], "out", format="html", reference=True).path.read_text(
        "utf-8"
    )
    assert "never runs code" in text and "No diagnosis" in text and "image/gif" not in text


def test_nothing_that_is_written_holds_an_absolute_path(tmp_path, monkeypatch):
    place = tmp_path / "ada"
    for number, folder in enumerate(["/home/ada/rl/", "C:\\Users\\ada\\rl\\"]):
        run = quick("q_learning", f"{ENVS}:Counting", max_episode_steps=20, out=place / f"runs/{number}").path
        edit_json(run / "config.json", env=f"{folder}maze.py:Maze", table=f"{folder}q.npy")
    shutil.copytree(run, place / "runs/failed")
    edit_json(place / "runs/failed/config.json", env_args={"cache": "/scratch/ada/cache"})
    (place / "runs/failed/results/summary.json").unlink()
    (place / "runs/failed/results/failure.txt").write_text("OSError: '/home/ada/map.txt' is missing\n")
    (place / "logs").mkdir()
    (place / "logs/monitor.csv").write_text("r,l,t\n1,2,3\n")
    monkeypatch.setenv("HOME", str(place))
    monkeypatch.chdir(place / "logs")

    zoo.compare([place / "runs", place / "logs"], "out", format="html")
    written = re.sub(r'base64,[^"]*', "", "".join(path.read_text("utf-8") for path in Path("out").iterdir()))
    assert not re.search(r"\bada\b", written) and str(tmp_path) not in written
    for kept in (
        "runs/failed failed: OSError: 'map.txt'",
        "table=q.npy (2)",
        "cache=cache",
        "on maze.py:Maze",
    ):
        assert kept in html.unescape(written)
    assert "ada" not in str(zoo.diagnose(place / "runs/failed"))


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1280])
def test_a_browser_shows_it_offline_without_sideways_scrolling(page, width):
    from playwright.sync_api import sync_playwright

    alone = shutil.copy(page, "alone.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(offline=True, viewport={"width": width, "height": 800}).new_page()
        requests, complaints = [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(Path(alone).resolve().as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [tab.url] and not complaints
        assert tab.title() == "Comparison" and LABEL in tab.locator("h3").all_inner_texts()
        assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        curve, rollout = (each.bounding_box() for each in tab.locator(".beside").first.locator("img").all())
        assert (rollout["x"] >= curve["x"] + curve["width"]) == (width > 700)
