"""Writes files so that a crash leaves the old one or the new one, and stores snapshots as safetensors."""

import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ..errors import UsageError

FORMAT = 1
_INLINE_BYTES = 256  # Smaller arrays go into the tree itself: there may be a great many of them.


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        write(partial)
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


def load_tree(path: Path) -> dict[str, Any]:
    def put_back(node: dict[str, Any]) -> Any:
        if "__bytes__" in node:
            dtype, shape, data = node["__bytes__"]
            return np.frombuffer(bytes.fromhex(data), dtype).reshape(shape)
        return tensors[node["__tensor__"]] if "__tensor__" in node else node

    if not path.is_file():
        raise UsageError(f"{path} is missing.")
    try:
        tensors = load_file(path)
        if tensors.pop("checksum")[0] != _checksum(tensors):
            raise ValueError("its checksum is wrong")
        stored = json.loads(tensors["tree"].tobytes(), object_hook=put_back)
        found, content = stored["format"], stored["content"]
    except (SafetensorError, OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or was not written by Study Zoo ({error!s:.100}).") from None
    check_format(found, path)
    return content


def _checksum(tensors: dict[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].data, checksum)
    return checksum
