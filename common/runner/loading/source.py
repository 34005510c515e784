"""Imports a user's code from where it lies, as it is now, and fingerprints it."""

import ast
import hashlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType

from .f_strings import SameQuotes


def digest(parts: Mapping[str, bytes]) -> str:
    return hashlib.sha256(repr(sorted(parts.items())).encode()).hexdigest()[:12]


def without_comments(source: bytes) -> bytes:
    """The code in a form that comments, docstrings and layout do not change."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return source
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if isinstance(body, list):
            body[:] = [line for line in body if not isinstance(line, ast.Expr) or not _is_text(line.value)]
    return ast.unparse(SameQuotes().visit(tree)).encode()


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def read_package(folder: Path, prefix: str = "") -> dict[str, bytes]:
    """The folder's Python files and those of its subpackages, by relative path. It leaves out hidden ones."""
    paths = [path for path in sorted(folder.glob("[!.]*.py")) if path.is_file()]
    sources = {prefix + path.name: path.read_bytes() for path in paths}
    for marker in sorted(folder.glob("*/__init__.py")):
        sources |= read_package(marker.parent, f"{prefix}{marker.parent.name}/")
    return sources


class _Loader(importlib.machinery.SourceFileLoader):
    """Runs the given text. Python's bytecode cache would miss two edits within one second."""

    def __init__(self, name: str, path: Path, source: bytes) -> None:
        super().__init__(name, str(path))
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class _Package(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, folder: Path, sources: Mapping[str, bytes]) -> None:
        self.name, self._folder, self._sources = name, folder, {"__init__.py": b"", **sources}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        top, *inner = fullname.split(".")
        if top == self.name:
            for file in ("/".join([*inner, "__init__.py"]), "/".join(inner) + ".py"):
                if file in self._sources:
                    loader = _Loader(fullname, self._folder / file, self._sources[file])
                    return importlib.util.spec_from_file_location(fullname, loader.path, loader=loader)
        return None


def mount(folder: Path, sources: Mapping[str, bytes]) -> str:
    """Makes the sources importable as a package, and gives its name.

    The name depends on the place and the content, so a copy never runs the original's code, and an edit
    takes effect in a notebook that is already open.
    """
    name = "_zoo_" + digest({**sources, "": bytes(folder)})
    if not any(isinstance(finder, _Package) and finder.name == name for finder in sys.meta_path):
        sys.meta_path.insert(0, _Package(name, folder, sources))
    return name


class Neighbours(importlib.abc.MetaPathFinder):
    """Finds each top-level module in the folder that is given for its name, or else in `default`."""

    def __init__(self, folders: dict[str, Path], default: Path | None = None) -> None:
        self.folders, self._default = folders, default

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        folder = self.folders.get(fullname, self._default)
        if path is not None or folder is None:
            return None
        loader = (importlib.machinery.SourceFileLoader, [".py"])
        return importlib.machinery.FileFinder(str(folder), loader).find_spec(fullname)


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Lets imports fall back on the folder, as they do for a script in it."""
    finder = Neighbours({}, folder)
    sys.meta_path.append(finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
