"""Reads and writes the JSON files that hold settings, such as a run's config.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import UsageError
from envs._errors import BadInput
from envs._text import read_text

from .files import check_format
from .migration import migrated
from .paths import expanded, shortened

MAX_CONFIG_BYTES = 1_000_000


def read_json(path: Path, max_bytes: int = MAX_CONFIG_BYTES) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path, max_bytes))
    except BadInput as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged: it is not valid JSON ({error}).") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path} is damaged: it must hold names and values between {{ and }}.")
    return content


def to_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, default=_plain) + "\n"


def open_record(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """The content of the config.json at `path`, in today's format."""
    check_format(content.get("format"), path)
    return migrated(from_stored(content, path))


def to_stored(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """For the JSON file at `path`. It keeps the types of arguments, and holds no absolute path."""
    folder = path.parent.resolve()
    return {
        name: value if name == "label" else _stored(list(value) if type(value) is tuple else value, folder)
        for name, value in settings.items()
    }


def from_stored(stored: dict[str, Any], path: Path) -> dict[str, Any]:
    """Undoes `to_stored`, for the file as it lies now."""
    folder = path.parent.resolve()
    try:
        return {name: value if name == "label" else _read(value, folder) for name, value in stored.items()}
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged: {error!s:.100}.") from None


def _stored(value: Any, folder: Path) -> Any:
    match value:
        case str():
            return shortened(value, folder)
        case Path():
            return {"$path": _stored(str(value), folder)}
        case list():
            return [_stored(item, folder) for item in value]
        case tuple():
            return {"$tuple": _stored(list(value), folder)}
        case np.ndarray() if value.dtype.kind in "biufU":
            return {"$array": [value.tolist(), str(value.dtype) if value.dtype.kind != "U" else "str"]}
        case dict() if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _stored(item, folder) for key, item in value.items()}
        case dict():
            return {"$dict": [_stored(list(pair), folder) for pair in value.items()]}
    return value


def _read(value: Any, folder: Path) -> Any:
    match value:
        case str():
            return expanded(value, folder)
        case list():
            return [_read(item, folder) for item in value]
        case {"$path": text}:
            return Path(_read(text, folder))
        case {"$tuple": items}:
            return tuple(_read(items, folder))
        case {"$array": [items, dtype]}:
            return np.array(items, np.dtype(dtype).type)
        case {"$dict": pairs}:
            return dict(_read(pairs, folder))
        case dict():
            return {key: _read(item, folder) for key, item in value.items()}
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise UsageError(
        f"config.json cannot hold a {type(value).__name__}. Use plain env_args, or a factory as env."
    )
