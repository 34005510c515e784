"""A lab in a process of its own, and a browser on it. The lab's tests use these too."""

import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .measuring import ZOO


@contextmanager
def running_lab(*words: object) -> Iterator[tuple[subprocess.Popen, str]]:
    """Gives its process and its address."""
    command = [*ZOO, "lab", "--no-browser", "--port", "0", *map(str, words)]
    pipes: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            line = process.stdout.readline()
            if not line:
                raise RuntimeError(process.stderr.read())
            yield process, line.split()[-1]
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def browser_tab(width: int = 1280, height: int = 800) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(viewport={"width": width, "height": height}).new_page()


def choose(tab: Any, label: str, option: str) -> None:
    tab.locator(".q-select", has_text=label).first.click()
    for _ in range(20):  # A long list holds only the options in view.
        tab.locator(".q-menu .q-item").first.wait_for()
        if (found := tab.get_by_role("option", name=option, exact=True)).count():
            break
        tab.locator(".q-menu").evaluate("menu => menu.scrollBy(0, 300)")
        tab.wait_for_timeout(100)
    found.click()
    tab.locator(".q-menu").wait_for(state="detached")


def press(tab: Any, name: str) -> None:
    tab.get_by_role("button", name=name, exact=True).first.click()


def lines_of(tab: Any) -> list[list]:
    """The name and the number of points of each line in the first chart."""
    lines = "getElement(element)?.chart?.getOption()?.series ?? []"
    return tab.locator(".chart").first.evaluate(f"element => ({lines}).map(x => [x.name, x.data.length])")
