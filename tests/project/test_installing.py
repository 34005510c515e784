"""`make` refuses a Python that cannot install the pinned packages, before it installs anything."""

import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from check_python import NEWEST, OLDEST
from tests.helpers import ROOT, run_process

PRETENDER = """#!{python}
import platform, runpy, sys
sys.version_info, sys.argv = {version}, sys.argv[1:]
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
platform.mac_ver = platform.libc_ver = lambda: ({release!r}, {release!r})
if sys.argv[0] == "-m":
    print("It installs:", *sys.argv)
else:
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


def make(target, version, system="Linux", machine="x86_64", release="2.36"):
    """Runs the Makefile with a Python that passes for another one, and that installs nothing."""
    for pattern in ("Makefile", "check_python.py", "pyproject.toml", "requirements*.txt"):
        for path in ROOT.glob(pattern):
            shutil.copy(path, ".")
    python = Path(".venv/bin/python")
    python.parent.mkdir(parents=True)
    python.write_text(PRETENDER.format(**locals() | {"python": sys.executable}))
    python.chmod(0o755)
    return run_process("make", "--silent", target)


@pytest.mark.parametrize(
    ("python", "cause"),
    [
        ([(3, 10)], "3.11 to 3.14"),
        ([(3, 15)], "3.11 to 3.14"),
        ([(3, 12), "Darwin", "x86_64", "15.1"], "no build for Darwin on x86_64"),
        ([(3, 12), "Darwin", "arm64", "13.6"], "macOS 14"),
        ([(3, 12), "Linux", "x86_64", ""], "glibc 2.28"),
    ],
)
def test_it_is_refused_in_one_line(python, cause):
    result = make("demo", *python)
    ours, _of_make = result.stderr.splitlines()
    assert cause in ours
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("python", "runs"), [([(3, 12)], True), ([(3, 13)], False), ([(3, 14), "Darwin", "arm64", "14.0"], True)]
)
def test_the_robots_tests_are_skipped_where_it_cannot_be_installed(python, runs):
    result = make("test-robot", *python)
    assert result.returncode == 0, result.stderr
    assert (".[robot]" in result.stdout, "-m robot" in result.stdout) == (runs, runs)
    assert ("tests are skipped" in result.stdout) != runs


def test_all_name_the_same_pythons():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert required == f">=3.{OLDEST[1]},<3.{NEWEST[1] + 1}"
    assert f"Python 3.{OLDEST[1]} to 3.{NEWEST[1]}" in (ROOT / "README.md").read_text()
