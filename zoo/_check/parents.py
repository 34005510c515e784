"""Finds the parent of a folder: the bundled algorithm that it was copied from, as it was then."""

import difflib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from common.config import Check, NetworkConfig, RunConfig
from common.errors import UsageError
from common.runner import (
    BUNDLED,
    Algorithm,
    bundled_names,
    did_you_mean,
    field_types,
    find_algorithm,
    load_algorithm,
    read_json,
)

from .bundled import CHECKS, IN_TASK_UNITS

RECORD = "parent.json"
_WITHOUT_PARENT = Check(learns="off-policy", remembers=False, entropy_setting="")


def record_for_copy(algorithm: Algorithm, blanks: list[str]) -> bytes | None:
    """What `zoo new` writes into a copy. A copy of a copy keeps the bundled parent.

    Homework records its blanks in place of the parent's code, which holds the answers.
    """
    if algorithm.bundled:
        sources = {name: source.decode() for name, source in algorithm.sources.items()}
        record: dict[str, Any] = {"name": algorithm.name, "sources": sources}
    elif not (record := _record(algorithm)) and not blanks:
        return None
    if blanks:
        record = {"name": record.get("name"), "blank": blanks, "own_solution": not algorithm.bundled}
    return (json.dumps(record, indent=1) + "\n").encode()


def assigned_functions(algorithm: Algorithm) -> list[str]:
    """Those that `zoo new --blank` left to be written."""
    with suppress(UsageError):  # --like must work with a damaged record.
        if isinstance(blanks := _record(algorithm).get("blank"), list):
            return list(map(str, blanks))
    return []


def default_settings(parent: Algorithm) -> dict[str, Any]:
    """A folder is compared on these, so that a difference comes from the code."""
    own_fields = field_types(parent.config_class).keys() - field_types(RunConfig).keys()
    return {key: value for key, value in vars(parent.config_class()).items() if key in own_fields}


def has_own_solution(algorithm: Algorithm) -> bool:
    """Whether it is homework that was cut from a teacher's folder."""
    with suppress(UsageError):
        return _record(algorithm).get("own_solution") is True
    return False


def named_parent(like: str) -> Algorithm:
    """A bundled algorithm or a folder."""
    if like not in bundled_names() and not Path(like).expanduser().is_dir():
        raise UsageError(
            f"--like takes a bundled algorithm or a folder, not {like}. {did_you_mean(like, bundled_names())}"
        )
    return find_algorithm(BUNDLED / like if like in bundled_names() else like)


def family_of(algorithm: Algorithm) -> Algorithm | None:
    """The bundled algorithm whose laws apply to it."""
    name = algorithm.name if algorithm.folder.parent == BUNDLED else _record(algorithm).get("name")
    return find_algorithm(BUNDLED / name) if name in bundled_names() else None


def _record(algorithm: Algorithm) -> dict[str, Any]:
    path = algorithm.folder / RECORD
    return read_json(path) if path.is_file() else {}


def find_parent(algorithm: Algorithm, like: str | None) -> Algorithm | None:
    """With `like`, it is that algorithm as it is now, whatever the folder records."""
    if like is not None:
        return named_parent(like)
    if algorithm.bundled:
        return algorithm
    path = algorithm.folder / RECORD
    if not path.is_file():
        return None
    record = read_json(path)
    name, sources = record.get("name"), record.get("sources")
    if "blank" in record and (name in bundled_names() or has_own_solution(algorithm)):
        return family_of(algorithm)
    whole = isinstance(sources, dict) and all(
        isinstance(sources.get(file), str) for file in {"config.py", "agent.py", "main.py", *sources}
    )
    if name not in bundled_names() or not whole:
        raise UsageError(f"{path} is damaged. Delete it, and name the parent with --like.")
    return load_algorithm(BUNDLED / name, {file: text.encode() for file, text in record["sources"].items()})


def likely_parent(algorithm: Algorithm) -> str | None:
    likeness = {name: _likeness(find_algorithm(BUNDLED / name), algorithm) for name in bundled_names()}
    best = max(likeness, key=likeness.__getitem__)
    return best if likeness[best] > 0.5 else None


def _likeness(one: Algorithm, other: Algorithm) -> float:
    first, second = [
        b"\n".join(each.sources[name] for name in sorted(each.sources)).splitlines() for each in (one, other)
    ]
    return difflib.SequenceMatcher(None, first, second, autojunk=False).ratio()


def check_of(algorithm: Algorithm, like: str | None = None) -> Check:
    """The parent's settings for `zoo check`, with the changes that the folder's own CHECK gives.

    `like` names the parent, in place of the folder's record.
    """
    name = like or (algorithm.name if algorithm.bundled else _record(algorithm).get("name"))
    inherited = CHECKS.get(str(name), Check())
    fields = field_types(algorithm.config_class)  # A copy may have removed some of its parent's.
    settings = {key: value for key, value in inherited.settings.items() if key in fields}
    if issubclass(algorithm.config_class, NetworkConfig):
        settings |= {key: value for key, value in IN_TASK_UNITS.items() if key in fields}
    check = _changed(_WITHOUT_PARENT, replace(inherited, settings=settings))
    return _changed(check, algorithm.own_check or Check())


def _changed(check: Check, changes: Check) -> Check:
    """A dict changes only the entries that it has."""
    left_out = vars(Check())
    given = {
        name: getattr(check, name) | value if isinstance(value, dict) else value
        for name, value in vars(changes).items()
        if value != left_out[name]
    }
    return replace(check, **given)
