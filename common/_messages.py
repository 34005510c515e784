"""How errors, warnings and commands are put to the user."""

import difflib
import errno
import os
import re
import shlex
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from .errors import RunError, UsageError, ZooWarning

_PATH_START = r"""(?<![^\s"'`(\[=,:])(?:file://)?"""
# The folders of an absolute path, as any system writes them. A user's name may hold spaces.
_FOLDERS = re.compile(
    _PATH_START
    + r"(?:[A-Za-z]:[\\/]+|\\\\+|/)"
    + r"""(?:(?:Users|home)[\\/]+(?:[^\\/\n"]+[\\/]+|[^\s\\/"',]+)|[^\s\\/"',]+[\\/]+)+"""
)


def warn(message: str) -> None:
    warnings.warn(message, ZooWarning, stacklevel=2)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    choices = list(choices)
    match = nearest(word, choices)
    return f"Did you mean {match}?" if match else otherwise or f"Choose from: {', '.join(choices)}."


def number_text(value: float | None) -> str:
    """As people write it: 77,170, and not 7.717e+04."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.4g}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def command(*words: object) -> str:
    """A command line that can be pasted into this system's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def table_lines(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """`alignments` has "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def without_absolute_paths(text: str, roots: Iterable[Path] = ()) -> str:
    """The text for others to read: an absolute path would tell them the user's name.

    Paths become relative to the working folder, the home folder or one of `roots`, or keep only their end.
    """
    known = dict.fromkeys(roots, "") | {Path.home(): "~" + os.sep, Path.cwd(): ""}
    for root in sorted(known, key=lambda root: -len(root.parts)):
        if root.is_absolute() and root.name:
            start = _PATH_START + re.escape(str(root))
            text = re.sub(start + r"[\\/]", known[root].replace("\\", "\\\\"), text)
            text = re.sub(start + r"""(?=[.,:]?(?:[\s"')]|$))""", known[root][:1] or ".", text)
    return _FOLDERS.sub("", text)


def exit_status(work: Callable[[], int | None]) -> int:
    """Does a command's work. Only an exception that is not ours, such as a user's, keeps its traceback."""
    if hasattr(sys.stdout, "reconfigure"):  # A console that lacks ± or γ must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    usual = warnings.formatwarning

    def one_line(message: object, category: type[Warning], *where: object) -> str:
        return f"note: {message}\n" if category is ZooWarning else usual(message, category, *where)  # type: ignore[arg-type]

    warnings.formatwarning = one_line  # type: ignore[assignment]
    try:
        try:
            return work() or 0
        finally:
            print(end="", flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL) or not _reader_has_left():  # EINVAL: on Windows.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        return 141  # As for any program that writes to a closed pipe.
    except (UsageError, RunError) as error:
        print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        return 130
    finally:
        warnings.formatwarning = usual


def _reader_has_left() -> bool:
    """Tells `zoo list | head -1` from a broken pipe of the user's own, such as one to a simulator."""
    try:
        print(flush=True)
    except OSError:
        return True
    return False
