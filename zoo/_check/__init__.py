"""`zoo check`: tests a folder against its family's laws, against exact answers, and against its parent."""

from pathlib import Path
from typing import Any

from common.config import Whole
from common.errors import UsageError
from common.runner import convert, find_algorithm

from .report import CheckReport

__all__ = ["CheckReport", "check"]


def check(
    folder: str | Path, *, like: str | None = None, same: bool = False, seed: int = 1, **settings: Any
) -> CheckReport:
    """Checks an algorithm, by name or folder, or a script, as `zoo check` does. Each `--set` is a keyword."""
    return run_check(folder, like, same, seed, settings)


def run_check(
    name: str | Path, like: str | None, same: bool, seed: Any, settings: dict[str, Any], echo: bool = False
) -> CheckReport:
    seed, path = convert("seed", Whole, seed), Path(name).expanduser()
    if path.suffix.lower() != ".py" or path.is_dir() or _is_in_folder(path):
        from .examination import Examination

        return Examination(find_algorithm(name), like, seed, settings, echo).report(same)
    from .script import check_script

    if same:
        raise UsageError("--same compares a folder with its parent, and a script has none.")
    return check_script(path, like, seed, [f"--{key}={value}" for key, value in settings.items()], echo=echo)


def _is_in_folder(file: Path) -> bool:
    parts = ("config.py", "agent.py", "main.py")
    return file.name in parts and all(file.with_name(each).is_file() for each in parts)
