"""Reads the files of a hand-in into memory: from a folder, or from an archive that may hold anything."""

import gzip
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any

from common.errors import UsageError

Files = dict[PurePosixPath, bytes]
_MEGABYTE = 2**20
_MOST_BYTES, _MOST_FILES = 100 * _MEGABYTE, 20_000
_LARGEST_FILE = 5 * _MEGABYTE  # A larger one is a model or a video, and is left out.
_CLUTTER = ("__MACOSX", "__pycache__", "site-packages", "node_modules")


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


class Reader:
    """Reads one hand-in. It raises `UsageError` beyond its limits, which count all archives together."""

    def __init__(self) -> None:
        self._bytes = self._files = 0

    def file(self, path: Path, name: str) -> Files:
        if not path.is_file():
            return {}
        return self._read(PurePosixPath(name), path.stat().st_size, lambda: path.open("rb"))

    def folder(self, root: Path) -> Files:
        """Without what a link points to outside of it, which would be the teacher's."""
        files: Files = {}
        for place, folders, names in os.walk(root, onerror=_raise):
            folders[:] = [name for name in folders if not _is_clutter(name)]
            for path in (Path(place, name) for name in names if not _is_clutter(name)):
                if Path(os.path.realpath(path)).is_relative_to(root):
                    files |= self.file(path, path.relative_to(root).as_posix())
        return files

    def archive(self, path: PurePosixPath, content: bytes) -> Files:
        """Its files, as if it were a folder."""
        files: Files = {}
        members = _zip_members if path.suffix.lower() == ".zip" else _tar_members
        with _readable(path.name):
            for name, size, open_member in members(content):
                inner = PureWindowsPath(name)  # It takes both kinds of slash.
                if any(part == ".." or PureWindowsPath(part).anchor for part in inner.parts):
                    raise UsageError(f"{path.name} holds a path that leaves its folder.")
                if not any(map(_is_clutter, inner.parts)):
                    files |= self._read(path.joinpath(*inner.parts), size, open_member)
        return files

    def _read(self, path: PurePosixPath, size: int, open_file: Callable[[], IO[bytes]]) -> Files:
        if size > _LARGEST_FILE and path.suffix != ".py" and not is_archive(path.name):
            return {}
        self._bytes, self._files = self._bytes + size, self._files + 1
        if self._bytes > _MOST_BYTES or self._files > _MOST_FILES:
            raise _too_large()
        with open_file() as file:
            return {path: file.read(size)}  # An archive may hold more than it declares.


def _zip_members(content: bytes) -> Iterator[tuple[str, int, Any]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for each in archive.infolist():
            # With any other method, Python cannot limit how much one read unpacks.
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is compressed in an unusual way")
            if each.flag_bits & 1:
                raise zipfile.BadZipFile("it has a password")
            if not each.filename.endswith(("/", "\\")):
                yield each.filename, each.file_size, partial(archive.open, each)


def _tar_members(content: bytes) -> Iterator[tuple[str, int, Any]]:
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise _too_large()
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        for each in archive:
            if each.isfile():
                yield each.name, each.size, partial(archive.extractfile, each)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise UsageError(f"{name} cannot be unpacked: {error}.") from None


def _too_large() -> UsageError:
    return UsageError(
        f"It holds more than {_MOST_BYTES // _MEGABYTE} MB or {_MOST_FILES:,} files. "
        "Give a folder with only its Python files."
    )


def _raise(error: OSError) -> None:
    raise error
