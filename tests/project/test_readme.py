"""What the README shows works, and the manual's links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from notebooks.refresh import NOTEBOOKS
from tests.helpers import ALGOS, ROOT, run_process

README = (ROOT / "README.md").read_text()


def blocks(language, text=README):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.slow
def test_the_readmes_commands_run(cli):
    commands = [shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()]
    ran = 0
    for program, *words in commands:
        if program == "zoo":
            result = cli(*words)
            assert result.status == 0, result
        elif program == "python" and words[0].endswith("main.py"):
            result = run_process(sys.executable, ROOT / words[0], *words[1:])
            assert result.returncode == 0, result.stderr
        else:  # Those that install. `.ci/run` goes through the same steps.
            assert program != "make" or f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
            continue
        ran += 1
    assert ran >= 6


def test_the_readmes_counts_are_true():
    assert f" {len(ALGOS)} algorithms" in README and f" {len(NOTEBOOKS)} notebooks" in README


def test_the_api_pages_scripts_run(pictures):
    names = {}
    for script in blocks("python", (ROOT / "docs" / "api.md").read_text())[:2]:
        exec(script, names)
    assert names["rewards"] == [-13] * 20
    assert Path("results/train_rewards_curve.png").exists()


@pytest.mark.parametrize(
    "page",
    [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/*.md")),
        *sorted(ROOT.glob("algos/*/*.md")),
        *sorted(ROOT.glob("notebooks/*.*[db]")),
    ],
    ids=lambda page: f"{page.parent.name if page.parent != ROOT else ''}/{page.name}",
)
def test_every_link_leads_somewhere(page):
    for target, section in re.findall(
        r"\w\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text().replace("`]", "]")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if section:
            titles = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
