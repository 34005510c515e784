"""Imports a user's environment or wrapper, together with the files of their project that it needs."""

import ast
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from ..errors import UsageError
from .source import Neighbours, digest, importing_from

_ZOO = Path(__file__).resolve().parents[2]
_ZOO_PACKAGES = ("algos", "common", "envs", "zoo")
_ENTRY_POINT = re.compile(r"([\w.]+):\w+")


@dataclass
class Project:
    """A file that the user named, and the files around it that it imports."""

    path: Path
    root: Path  # The folder that holds the file, or else its outermost package.
    files: dict[str, Path]  # By module name, the named file first.
    sources: dict[Path, bytes] = field(default_factory=dict)
    module: ModuleType = field(init=False)

    def portable(self) -> dict[str, bytes]:
        """The sources by relative path, laid out so that they import each other on another computer."""
        return {
            name.replace(".", "/") + ("/__init__.py" if path.stem == "__init__" else ".py"): self.sources[
                path
            ]
            for name, path in self.files.items()
        }

    @property
    def top_names(self) -> set[str]:
        return {name.partition(".")[0] for name in self.files}

    def changed(self) -> bool:
        return not all(path.is_file() and path.read_bytes() == text for path, text in self.sources.items())


_PROJECTS: dict[Path, Project] = {}
# Finds a project's files for imports that come later: in a method, or through an id's entry point.
_LATER = Neighbours({})


def project_of(place: str) -> Project | None:
    """For a path, or the name of a module in the current folder. It runs again after any edit."""
    path = Path(place if place.endswith(".py") else f"{place}.py").expanduser().resolve()
    if not place.endswith(".py"):
        taken = place in sys.modules and place not in _LATER.folders
        if taken or not place.isidentifier() or not path.is_file():
            return None
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path not in _PROJECTS or _PROJECTS[path].changed():
        _PROJECTS[path] = _load(path)
    return _PROJECTS[path]


def import_place(place: str) -> ModuleType:
    """The module that a path or a module name stands for."""
    if project := project_of(place):
        return project.module
    if all(part.isidentifier() for part in place.split(".")):
        _refuse_zoo_names([place], [Path.cwd()])
        try:
            with importing_from(Path.cwd()):
                return importlib.import_module(place)
        except ModuleNotFoundError as error:
            if not f"{place}.".startswith(f"{error.name}."):
                raise
    raise UsageError(
        f"There is no module {place}. Install its package, or for a file write path/to/file.py:ClassName."
    )


def _load(path: Path) -> Project:
    root, name = _position(path)
    folders = list(dict.fromkeys([path.parent, root]))
    found = _imported_files(name, path, folders)
    _forget_others(folders)
    project = Project(path, root, {name: path})
    for each, file in found.items():
        top = each.partition(".")[0]
        if _is_free(top, home := file.parents[each.count(".") + (file.stem == "__init__")]):
            _LATER.folders[top] = home
    if _LATER not in sys.meta_path:
        sys.meta_path.append(_LATER)
    before = set(sys.modules)
    try:
        with importing_from(path.parent), importing_from(root), importing_from(Path.cwd()):
            project.module = _run(name, path)
    finally:
        for each in set(sys.modules) - before:  # These include what `importlib` was asked for.
            top, beside = each.partition(".")[0], _find(each, [path.parent])
            if (
                beside
                and top not in _ZOO_PACKAGES
                and getattr(sys.modules[each], "__file__", "") == str(beside)
            ):
                found[each], _LATER.folders[top] = beside, path.parent
        project.files |= {each: file for each, file in sorted(found.items()) if file != path}
        project.sources = {file: file.read_bytes() for file in project.files.values()}
        if not hasattr(project, "module"):
            _forget(project)
    return project


def _run(name: str, path: Path) -> ModuleType:
    """Runs the file once, under its own name where that is free: an entry point may name it."""
    package = _package_of(name, path)
    if package:
        importlib.import_module(package)  # It may import the file, or be that file.
    free = name.partition(".")[0] in _LATER.folders
    if (free or name == package) and getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    module = ModuleType(f"_zoo_env_{digest({'': bytes(path)})}")
    module.__file__, module.__package__ = str(path), package
    for each in [module.__name__, *[name] * free]:
        sys.modules[each] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _package_of(name: str, path: Path) -> str:
    return name if path.stem == "__init__" != name else name.rpartition(".")[0]


def _position(path: Path) -> tuple[Path, str]:
    """The folder to import from and the file's module name. It counts as part of a package if it uses one."""
    if path.stem == "__init__" and path.parent.name not in _ZOO_PACKAGES:
        return path.parents[1], path.parent.name
    names = list(_imports(path, ""))
    depth = max((len(name) - len(name.lstrip(".")) for name in names), default=0)
    for level, folder in enumerate(path.parents[:-1], 1):
        if any(name.partition(".")[0] == folder.name and _find(name, [folder.parent]) for name in names):
            depth = max(depth, level)
            break
    while 0 < depth < len(path.parents) - 1 and (path.parents[depth] / "__init__.py").is_file():
        depth += 1
    root = path.parents[min(depth, len(path.parents) - 1)]
    return root, ".".join([*path.parent.relative_to(root).parts, path.stem.replace(".", "_")])


def _imported_files(name: str, path: Path, folders: list[Path]) -> dict[str, Path]:
    """The file and all that it imports from those folders, directly or not, by module name."""
    found, waiting = {name: path}, [name]
    while waiting:
        file = found[current := waiting.pop()]
        package = _package_of(current, file)
        names = [*_imports(file, package), package]
        _refuse_zoo_names(names, folders)
        for each in names:
            ours = each.partition(".")[0] not in (*_ZOO_PACKAGES, *sys.stdlib_module_names)
            if ours and each not in found and (other := _find(each, folders)):
                found[each] = other
                waiting.append(each)
    return found


def _imports(path: Path, package: str) -> Iterator[str]:
    """Each name that may be a module which the file imports, or gives as an entry point."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return  # Running the file reports it.
    tree.body = [
        line
        for line in tree.body
        if not (isinstance(line, ast.If) and re.search("__main__|TYPE_CHECKING", ast.unparse(line.test)))
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            if 0 < node.level <= len(package.split(".")) and package:
                base = importlib.util.resolve_name(base, package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names if not base.startswith("."))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("register"):
            for value in (*node.args, *(keyword.value for keyword in node.keywords)):
                if isinstance(value, ast.Constant) and (match := _ENTRY_POINT.fullmatch(str(value.value))):
                    yield match[1]


def _find(name: str, folders: list[Path]) -> Path | None:
    for stem in (folder.joinpath(*name.split(".")) for folder in folders if name[:1] not in ("", ".")):
        for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if file.is_file():
                return file
    return None


def _is_free(top: str, folder: Path) -> bool:
    """Whether importing that name would give the folder's module, and not an installed one."""
    if top in _LATER.folders or top in _ZOO_PACKAGES or top in sys.modules:
        return top in _LATER.folders
    spec = importlib.util.find_spec(top)
    return spec is None or spec.origin is None or Path(spec.origin).resolve() == _find(top, [folder])


def _refuse_zoo_names(names: Iterable[str], folders: list[Path]) -> None:
    for name in names:
        top = name.partition(".")[0]
        for folder in folders:
            if top in _ZOO_PACKAGES and folder.resolve() != _ZOO and (file := _find(name, [folder])):
                raise UsageError(
                    f"Your {folder / file.relative_to(folder).parts[0]} has the name of one of the zoo's "
                    f"packages, so `import {top}` gives the zoo's. Rename it, for example to my_{top}, "
                    "and change the imports that name it."
                )


def _forget_others(folders: list[Path]) -> None:
    """Drops each project that was edited, or that has taken the name of a module in these folders."""
    for project in list(_PROJECTS.values()):
        taken = any(_find(name, folders) not in (None, file) for name, file in project.files.items())
        if taken or project.changed():
            _forget(project)


def _forget(project: Project) -> None:
    """Drops its modules, and each project that shares one of them."""
    _PROJECTS.pop(project.path, project)
    tops = project.top_names & _LATER.folders.keys()
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        del sys.modules[name]
    for top in tops:
        del _LATER.folders[top]
    for other in list(_PROJECTS.values()):
        if tops & other.top_names:
            _forget(other)
