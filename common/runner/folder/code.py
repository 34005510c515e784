"""The copy of a user's algorithm in the run folder. It is there to be read, and is never imported."""

import shutil
from collections.abc import Mapping
from pathlib import Path

_VERSION = "from-step-"
_SUFFIX = ".txt"  # Python, pytest and a double click all leave agent.py.txt alone.


def keep_code(folder: Path, sources: Mapping[str, bytes], step: int) -> None:
    """Stores the code that trains from `step` on, unless it is the one that trained up to there."""
    files = {name + _SUFFIX: source for name, source in sources.items()}
    steps = [path.name.removeprefix(_VERSION) for path in folder.glob(f"{_VERSION}*")]
    earlier = [int(text) for text in steps if text.isdecimal() and int(text) < step]
    version = folder / f"{_VERSION}{step}"
    if _read(version) == files:
        return
    if version.exists():  # No checkpoint holds any of its work.
        shutil.rmtree(version)
    if not earlier or _read(folder / f"{_VERSION}{max(earlier)}") != files:
        for name, source in files.items():
            (version / name).parent.mkdir(parents=True, exist_ok=True)
            (version / name).write_bytes(source)


def _read(version: Path) -> dict[str, bytes]:
    paths = version.rglob(f"*.py{_SUFFIX}")
    return {path.relative_to(version).as_posix(): path.read_bytes() for path in paths}
