"""How long a person waits in the lab: for a curve's first point, and for 1,000 runs beside `zoo compare`."""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

from .browser import browser_tab, choose, lines_of, press, running_lab
from .comparing import write_runs
from .measuring import ZOO, command

_READING_SECONDS = 5  # A person looks at the form before they press Train.


def first_point(algo: str, folder: str) -> float:
    with running_lab("--out", Path(folder, algo)) as (_, address), browser_tab() as tab:
        tab.goto(address)
        choose(tab, "Algorithm", algo)
        tab.wait_for_timeout(1000 * _READING_SECONDS)
        start = time.perf_counter()
        press(tab, "Train")
        while not any(points for name, points in lines_of(tab) if "seed" in name):
            tab.wait_for_timeout(50)
        return time.perf_counter() - start


def opening(runs: Path) -> float:
    with running_lab("--out", runs) as (_, address), browser_tab() as tab:
        tab.goto(address)
        tab.wait_for_timeout(1000 * _READING_SECONDS)
        start = time.perf_counter()
        tab.get_by_role("link", name="Compare").click()
        tab.locator(".q-table").first.wait_for(timeout=300_000)
        while not lines_of(tab):
            tab.wait_for_timeout(50)
        return time.perf_counter() - start


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for algo in options.algos:
            print(f"{algo}: the first point after {first_point(algo, folder):.1f} s", flush=True)
        command([*ZOO, "train", "q_learning", "--out", "template", "--quiet"], folder)
        for episodes in (500, 10_000):
            runs = Path(folder, str(episodes))
            write_runs(Path(folder, "template"), runs, 1000, episodes)
            seconds, (peer, _) = opening(runs), command([*ZOO, "compare", runs], folder)
            print(f"1,000 runs of {episodes:,} episodes: {seconds:.1f} s; {seconds / peer:.2f}× zoo compare")
