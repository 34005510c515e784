"""Writes files so that a crash leaves the old one or the new one, and stores snapshots as safetensors."""

import json
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from common.errors import UsageError

from .arrays import StoredArray, open_arrays
from .migration import FORMAT, migrated_weights

_INLINE_BYTES = 256  # Smaller arrays go into the tree itself: there may be a great many of them.
# What a killed process leaves of a file: ours, and the one that safetensors writes first.
_LEFTOVER = re.compile(r".+\.(json|csv|new|txt|npy|png|safetensors)\.partial|\.tmp[A-Za-z0-9]{6}")


def is_leftover(path: Path) -> bool:
    return bool(_LEFTOVER.fullmatch(path.name)) and path.is_file()


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        partial.touch()
        mode = partial.stat().st_mode  # By the user's umask.
        write(partial)
        if partial.stat().st_mode != mode:  # safetensors puts a private file in its place.
            partial.chmod(mode)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    replace_file(path, lambda partial: partial.write_bytes(text.encode(errors="backslashreplace")))


def check_format(found: Any, path: Path) -> None:
    if type(found) is not int or found < 1:
        raise UsageError(f"{path} was not written by Study Zoo: it states no format.")
    if found > FORMAT:
        raise UsageError(f"{path} has format {found}; this release reads up to {FORMAT}. Upgrade Study Zoo.")


def save_tree(path: Path, content: dict[str, Any]) -> None:
    """Stores named snapshots. The tree is JSON in the tensor "tree"; large arrays are tensors beside it."""
    tensors: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        if array.nbytes <= _INLINE_BYTES:
            return {"__bytes__": [array.dtype.str, array.shape, array.tobytes().hex()]}
        name = str(len(tensors))
        tensors[name] = np.ascontiguousarray(array)
        return {"__tensor__": name}

    text = json.dumps({"format": FORMAT, "content": content}, default=set_aside)
    tensors["tree"] = np.frombuffer(text.encode(), np.uint8)
    tensors["checksum"] = np.array([_checksum(tensors)], np.uint32)

    def write(partial: Path) -> None:
        try:
            save_file(tensors, partial)
        except SafetensorError as error:
            raise OSError(str(error)) from None

    replace_file(path, write)


def load_tree(path: Path, lazily: str | None = None, bundled: str | None = None) -> dict[str, Any]:
    """A model or a checkpoint, in today's format. `bundled` names its algorithm, unless that is a user's own.

    The large arrays of the snapshot named `lazily` stay in the file until `restore` reads them.
    """

    def put_back(node: dict[str, Any]) -> Any:
        if "__bytes__" in node:
            dtype, shape, data = node["__bytes__"]
            return np.frombuffer(bytes.fromhex(data), dtype).reshape(shape)
        return tensors[node["__tensor__"]] if "__tensor__" in node else node

    if not path.is_file():
        raise UsageError(f"{path} is missing.")
    try:
        tensors: dict[str, Any] = open_arrays(path) if lazily else load_file(path)
        if tensors.pop("checksum")[0] != _checksum(tensors):
            raise ValueError("its checksum is wrong")
        stored = json.loads(_read(tensors["tree"]).tobytes(), object_hook=put_back)
        found, content = stored["format"], stored["content"]
    except (SafetensorError, OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or was not written by Study Zoo ({error!s:.100}).") from None
    check_format(found, path)
    content = migrated_weights(content, found, bundled)
    return content | _read({key: content[key] for key in content.keys() - {lazily}}) if lazily else content


def _read(tree: Any) -> Any:
    """The tree with all its arrays in memory."""
    if isinstance(tree, dict):
        return {key: _read(item) for key, item in tree.items()}
    if isinstance(tree, list):
        return [_read(item) for item in tree]
    return tree.copy() if isinstance(tree, StoredArray) else tree


def _checksum(tensors: dict[str, Any]) -> int:
    checksum = 0
    for _, array in sorted(tensors.items()):
        for _, block in array.blocks() if isinstance(array, StoredArray) else [(None, array)]:
            checksum = zlib.crc32(block.data, checksum)
    return checksum
