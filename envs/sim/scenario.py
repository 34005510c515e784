"""Scenario files: who starts where, and how far each unit sees."""

import difflib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import BadInput
from .._text import read_text

BUNDLED = Path(__file__).parent / "scenarios"
MAX_BYTES = 100_000
MOST_RED, MOST_BLUE, MOST_WAYPOINTS = 3, 20, 100
_LARGEST = 1e6

Point = tuple[float, float]


@dataclass(frozen=True)
class Runner:
    start: Point
    spread: float  # It starts up to this far from there, along each axis.
    speed: float
    sensor_range: float


@dataclass(frozen=True)
class Guard:
    route: tuple[Point, ...]  # A loop. The guard starts anywhere on it, in either direction.
    speed: float
    sensor_range: float


@dataclass(frozen=True)
class Scenario:
    size: Point
    flag: Point
    capture_range: float
    tag_range: float
    red: tuple[Runner, ...]
    blue: tuple[Guard, ...]
    text: str


def find_scenario(name: str | Path, prefix: str | Path = "") -> Path:
    """A bundled scenario, or a file under `prefix`."""
    bundled = {path.stem: path for path in BUNDLED.glob("*.json")}
    path = bundled.get(str(name), Path(prefix, str(name)).expanduser())
    if not path.exists():
        raise BadInput(f"There is no scenario file {path}. The bundled ones: {', '.join(sorted(bundled))}.")
    return path.resolve()


def read_scenario(name: str | Path, prefix: str | Path = "") -> Scenario:
    path = find_scenario(name, prefix)
    text = read_text(path, MAX_BYTES)
    try:
        return parse_scenario(text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def parse_scenario(text: str) -> Scenario:
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not valid JSON ({error}).") from None
    top = _table(content, "", ("size", "flag", "capture_range", "tag_range", "red", "blue"), ("description",))
    size = _point(top["size"], "size", (_LARGEST, _LARGEST))
    if min(size) == 0:
        raise BadInput("size must be above 0 along both axes.")

    red, blue = [], []
    for name, item in _items(top["red"], "red", 1, MOST_RED):
        unit = _table(item, f"{name}.", ("start", "speed", "sensor_range"), ("spread",))
        spread = _number(unit.get("spread", 0), f"{name}.spread", may_be_zero=True)
        red.append(Runner(_point(unit["start"], f"{name}.start", size), spread, *_abilities(unit, name)))
    for name, item in _items(top["blue"], "blue", 0, MOST_BLUE):
        unit = _table(item, f"{name}.", ("route", "speed", "sensor_range"), ())
        route = [
            _point(point, place, size)
            for place, point in _items(unit["route"], f"{name}.route", 1, MOST_WAYPOINTS)
        ]
        blue.append(Guard(tuple(route), *_abilities(unit, name)))
    ranges = [_number(top[key], key) for key in ("capture_range", "tag_range")]
    return Scenario(
        size, _point(top["flag"], "flag", size), ranges[0], ranges[1], tuple(red), tuple(blue), text
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise BadInput(f"{key} is given twice.")
        table[key] = value
    return table


def _table(value: Any, prefix: str, needed: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(f"{prefix[:-1] or 'the scenario'} must be an object with {', '.join(needed)}.")
    for key in value:
        if key not in needed + optional:
            fields = needed + optional
            nearest = difflib.get_close_matches(key.lower()[:100], fields, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"They are: {', '.join(fields)}."
            raise BadInput(f"{prefix}{key:.60} is not a field. {hint}")
    for key in needed:
        if key not in value:
            raise BadInput(f"{prefix}{key} is missing.")
    return value


def _items(value: Any, name: str, least: int, most: int) -> list[tuple[str, Any]]:
    if not isinstance(value, list) or not least <= len(value) <= most:
        raise BadInput(f"{name} must be a list of {least} to {most} entries.")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def _abilities(unit: dict[str, Any], name: str) -> tuple[float, float]:
    return _number(unit["speed"], f"{name}.speed"), _number(unit["sensor_range"], f"{name}.sensor_range")


def _number(value: Any, name: str, may_be_zero: bool = False) -> float:
    if type(value) not in (int, float) or not 0 <= value <= _LARGEST or (value == 0 and not may_be_zero):
        least = "from 0" if may_be_zero else "above 0,"
        raise BadInput(f"{name} must be a number {least} up to {_LARGEST:,.0f}, not {value!r:.40}.")
    return float(value)


def _point(value: Any, name: str, size: Point) -> Point:
    if not isinstance(value, list) or len(value) != 2:
        raise BadInput(f"{name} must be a pair [x, y], not {value!r:.40}.")
    x, y = (_number(each, f"{name}[{axis}]", may_be_zero=True) for axis, each in enumerate(value))
    if x > size[0] or y > size[1]:
        raise BadInput(f"{name} lies outside the field of {size[0]:g} by {size[1]:g}.")
    return x, y
