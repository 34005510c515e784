"""Finds the parent of a folder: the bundled algorithm that it was copied from, as it was then."""

import difflib
import json
from collections.abc import Iterator
from pathlib import Path

from common._loading.algorithm import BUNDLED, Algorithm, bundled_names, find_algorithm, load_algorithm
from common._messages import did_you_mean
from common._settings.layers import read_json
from common.errors import UsageError

RECORD = "parent.json"
_RELEASES = Path(__file__).parent / "releases"  # For each release: algorithm, file name, text.


def record_for_copy(algorithm: Algorithm) -> bytes | None:
    """What `zoo new` writes into a copy. A copy of a copy keeps the bundled parent."""
    if not algorithm.bundled:
        path = algorithm.folder / RECORD
        return path.read_bytes() if path.is_file() else None
    sources = {name: source.decode() for name, source in algorithm.sources.items()}
    return (json.dumps({"name": algorithm.name, "sources": sources}, indent=1) + "\n").encode()


def find_parent(algorithm: Algorithm, like: str | None) -> Algorithm | None:
    """With `like`, it is the version of that algorithm whose text is nearest to the folder's."""
    if like is not None:
        if like not in bundled_names():
            raise UsageError(
                f"--like takes a bundled algorithm, not {like}. {did_you_mean(like, bundled_names())}"
            )
        return max(_versions(like), key=lambda version: _likeness(version, algorithm))
    if algorithm.bundled:
        return algorithm
    path = algorithm.folder / RECORD
    if not path.is_file():
        return None
    record = read_json(path)
    name, sources = record.get("name"), record.get("sources")
    whole = isinstance(sources, dict) and all(
        isinstance(sources.get(file), str) for file in {"config.py", "agent.py", "main.py", *sources}
    )
    if name not in bundled_names() or not whole:
        raise UsageError(f"{path} is damaged. Delete it, and name the parent with --like.")
    return _version(name, record["sources"])


def likely_parent(algorithm: Algorithm) -> str | None:
    likeness = {name: _likeness(find_algorithm(BUNDLED / name), algorithm) for name in bundled_names()}
    best = max(likeness, key=likeness.__getitem__)
    return best if likeness[best] > 0.5 else None


def _versions(name: str) -> Iterator[Algorithm]:
    yield find_algorithm(BUNDLED / name)
    for path in sorted(_RELEASES.glob("*.json")):
        if sources := read_json(path).get(name):
            yield _version(name, sources)


def _version(name: str, sources: dict[str, str]) -> Algorithm:
    return load_algorithm(BUNDLED / name, {file: text.encode() for file, text in sources.items()})


def _likeness(one: Algorithm, other: Algorithm) -> float:
    first, second = [
        b"\n".join(each.sources[name] for name in sorted(each.sources)).splitlines() for each in (one, other)
    ]
    return difflib.SequenceMatcher(None, first, second, autojunk=False).ratio()
