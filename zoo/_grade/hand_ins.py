"""Tells whose files are whose, and finds the homework among one student's files."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from common.errors import UsageError

from .unpacking import Files, Reader, is_archive

# How a platform names each file of a class's download: the student, and then the file's own name.
_PLATFORMS = (
    re.compile(r"(.+_attempt_\d{4}(?:-\d\d){5})_?(.+)"),  # Blackboard. Its receipt is that, and ".txt".
    re.compile(r"(.+_\d+_assignsubmission)_[a-z]+_(.+)"),  # Moodle
    re.compile(r"([^_]+(?:_LATE|_late)?_\d{3,})_\d{3,}_(.+)"),  # Canvas
)
_MOST_NESTED = 3  # Archives within archives.
_MOST_NAMED = 4


@dataclass
class HandIn:
    name: str  # As the teacher gave it.
    paths: list[Path]  # A folder, or one student's files.


@dataclass
class Homework:
    files: Files
    notes: list[str] = field(default_factory=list)


def hand_ins(given: Sequence[str]) -> list[HandIn]:
    """One for each path, but a platform's files of one student make one."""
    groups: dict[object, list[str]] = defaultdict(list)
    for name in dict.fromkeys(map(os.path.normpath, given)):
        path = Path(name).expanduser()
        if not path.exists():
            raise UsageError(f"There is no folder or file {name}.")
        student, _ = _platform_parts(path.name)
        groups[(path.parent, student) if student and path.is_file() else name].append(name)
    found = []
    for names in groups.values():
        # Each archive may be another student's, with a name that only looks like a platform's.
        several = sum(map(is_archive, names)) > 1
        for own in [[name] for name in names] if several else [names]:
            found.append(
                HandIn(max(own, key=_importance), [Path(each).expanduser().resolve() for each in own])
            )
    return found


def _platform_parts(name: str) -> tuple[str, str]:
    match = next(filter(None, (platform.fullmatch(name) for platform in _PLATFORMS)), None)
    return (match[1], match[2]) if match else ("", name)


def _importance(name: str) -> tuple[bool, ...]:
    return is_archive(name), "agent" in _platform_parts(Path(name).name)[1], name.endswith(".py")


def find_homework(hand_in: HandIn, originals: Mapping[str, bytes], needed: str) -> Homework:
    """The folder that holds the file `needed`, with its files under the originals' names.

    It raises `UsageError` where there is none, or more than one.
    """
    reader = Reader()
    files: Files = {}
    for path in hand_in.paths:
        files |= reader.folder(path) if path.is_dir() else reader.file(path, path.name)
    for _ in range(_MOST_NESTED):
        if _whole_folder(files) is None:
            files = _unpacked(files, reader)
    folder = _whole_folder(files) or _folder_of(needed, originals[needed], files)
    homework = Homework(_within(folder, files))
    beside = {path: text for path, text in homework.files.items() if len(path.parts) == 1}
    for name, original in originals.items():
        if _is_whole(folder, files) and PurePosixPath(name) in beside:
            continue
        found = _versions(name, original, beside)
        if len({beside[path] for path in found}) > 1:
            raise _doubt(name, [folder / path for path in found])
        if found and PurePosixPath(name) not in found:
            homework.files[PurePosixPath(name)] = beside[found[0]]
            if _platform_parts(found[0].name)[1] != name:
                homework.notes.append(f"{found[0]} was taken as {name}.")
    return homework


def _unpacked(files: Files, reader: Reader) -> Files:
    unpacked: Files = {}
    for path, content in files.items():
        unpacked |= reader.archive(path, content) if is_archive(path.name) else {path: content}
    return unpacked


def _is_whole(folder: PurePosixPath, files: Files) -> bool:
    """Its main.py imports agent.py, so any other version of that is a spare copy."""
    return folder / "agent.py" in files and folder / "main.py" in files


def _whole_folder(files: Files) -> PurePosixPath | None:
    """One that holds all of the code and all archives that might hold more."""
    code = [path for path in files if path.suffix == ".py" or is_archive(path.name)]
    folders = [path.parent for path in code if path.name == "agent.py" and _is_whole(path.parent, files)]
    return next((each for each in folders if all(path.is_relative_to(each) for path in code)), None)


def _folder_of(name: str, original: bytes, files: Files) -> PurePosixPath:
    versions = _versions(name, original, files)
    whole = {path.parent for path in versions if path.name == name and _is_whole(path.parent, files)}
    # Any other version within a whole folder is a spare copy.
    found = [path for path in versions if all(path == each / name for each in whole & set(path.parents))]
    if not found:
        raise UsageError(f"It holds no {name}. The archives that can be read are .zip, .tar and .tar.gz.")
    fullest = max(found, key=lambda path: len(_code_beside(path, files)))
    code = _code_beside(fullest, files)
    if any(files[path] != files[fullest] or not _code_beside(path, files) <= code for path in found):
        raise _doubt(name, found)
    return fullest.parent


def _code_beside(path: PurePosixPath, files: Files) -> set[bytes]:
    return {text for each, text in files.items() if each.parent == path.parent and each.suffix == ".py"}


def _versions(name: str, original: bytes, files: Files) -> list[PurePosixPath]:
    """The files of that name, and the Python files that define most of what the original does."""
    wanted = _defined(original)
    return sorted(
        path
        for path, text in files.items()
        if path.name == name
        or (path.name.lower().endswith((".py", ".py.txt")) and 2 * len(wanted & _defined(text)) > len(wanted))
    )


def _defined(source: bytes) -> set[bytes]:
    """It needs no valid Python."""
    return set(re.findall(rb"^(?:def|class) +(\w+)", source, re.MULTILINE))


def _within(folder: PurePosixPath, files: Files) -> Files:
    return {path.relative_to(folder): text for path, text in files.items() if folder in path.parents}


def _doubt(name: str, paths: Sequence[PurePosixPath]) -> UsageError:
    named = ", ".join(map(str, paths[:_MOST_NAMED])) + (", …" if len(paths) > _MOST_NAMED else "")
    return UsageError(f"Its {name} could be any of {named}. Give only the one to mark, or its folder.")
