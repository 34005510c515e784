"""The project installs into a new environment outside the checkout, and works there."""

import re
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, run_process

pytestmark = pytest.mark.packaging


def succeed(*words):
    result = run_process(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_zoo_trains(source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    succeed(sys.executable, "-m", "venv", "venv")
    install = ["venv/bin/python", "-m", "pip", "install", "--no-compile"]
    succeed(*install, re.search(r"torch==\S+", (ROOT / "requirements.txt").read_text())[0])
    if source == "wheel":
        succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    succeed(*install, next(Path("dist").glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    assert "site-packages" in succeed("venv/bin/python", "-c", "import common; print(common.__file__)")
    for algo in ("dqn", "monte_carlo"):
        assert "Score: " in succeed("venv/bin/zoo", "train", algo)
    assert succeed("venv/bin/zoo", "compare", "outputs", "--reference").count(" (reference)  ") == 2
