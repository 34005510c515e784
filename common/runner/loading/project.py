"""Imports a user's environment or wrapper, together with the files of their project that it needs."""

import importlib
import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from common.errors import UsageError

from .imports import ZOO_PACKAGES, find_file, imported_files, package_of, position, refuse_zoo_names
from .source import Neighbours, digest, importing_from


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
        sources = {}
        for name, path in self.files.items():
            ending = "/__init__.py" if path.stem == "__init__" else ".py"
            sources[name.replace(".", "/") + ending] = self.sources[path]
        return sources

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
        refuse_zoo_names([place], [Path.cwd()])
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
    root, name = position(path)
    folders = list(dict.fromkeys([path.parent, root]))
    found = imported_files(name, path, folders)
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
            top, beside = each.partition(".")[0], find_file(each, [path.parent])
            imported = getattr(sys.modules[each], "__file__", "")
            if beside and top not in ZOO_PACKAGES and imported == str(beside):
                found[each], _LATER.folders[top] = beside, path.parent
        project.files |= {each: file for each, file in sorted(found.items()) if file != path}
        project.sources = {file: file.read_bytes() for file in project.files.values()}
        if not hasattr(project, "module"):
            _forget(project)
    return project


def _run(name: str, path: Path) -> ModuleType:
    """Runs the file once, under its own name where that is free: an entry point may name it."""
    package = package_of(name, path)
    if package:
        importlib.import_module(package)  # It may import the file, or be that file.
    free = name.partition(".")[0] in _LATER.folders
    if (free or name == package) and getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    module = ModuleType(f"_zoo_env_{digest({'': bytes(path)})}")
    module.__file__, module.__package__ = str(path), package
    sys.modules[module.__name__] = module
    if free:
        sys.modules[name] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _is_free(top: str, folder: Path) -> bool:
    """Whether importing that name would give the folder's module, and not an installed one."""
    if top in _LATER.folders or top in ZOO_PACKAGES or top in sys.modules:
        return top in _LATER.folders
    spec = importlib.util.find_spec(top)
    return spec is None or spec.origin is None or Path(spec.origin).resolve() == find_file(top, [folder])


def _forget_others(folders: list[Path]) -> None:
    """Drops each project that was edited, or that has taken the name of a module in these folders."""
    for project in list(_PROJECTS.values()):
        taken = any(find_file(name, folders) not in (None, file) for name, file in project.files.items())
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
