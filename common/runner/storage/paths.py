"""Stores a path so that it can be found again, and without the user's name: people hand their runs on."""

import os
import re
from pathlib import Path

# A path begins a text, or follows a space, a quote or an equals sign. It ends at a quote or a colon.
_ABSOLUTE = re.compile(r"""(?:^|(?<=[\s'"=]))(?:[A-Za-z]:)?[\\/][^'":\n]+?(?=\s+[\\/]|['":\n]|$)""")
_MARK = re.compile(r"\$(\$*)(HOME|FOLDER((?:/\.\.)*))")


def shortened(text: str, folder: Path) -> str:
    """The text for a file in `folder`. Each path in it starts from `$FOLDER`, or else from `$HOME`."""
    text = _MARK.sub(lambda mark: "$" + mark[0], text)  # Where the text itself has these words.
    return _ABSOLUTE.sub(lambda path: _shortened(path[0], folder), text)


def expanded(text: str, folder: Path) -> str:
    """Undoes `shortened`."""

    def place(mark: re.Match[str]) -> str:
        if mark[1]:
            return mark[0][1:]
        start = Path.home() if mark[2] == "HOME" else os.path.normpath(f"{folder}{mark[3]}")
        return str(start).rstrip("\\/")

    return _MARK.sub(place, text)


def _shortened(path: str, folder: Path) -> str:
    home = Path.home()
    *above, (from_root, root) = [
        ("$FOLDER" + "/.." * ups, each) for ups, each in enumerate([folder, *folder.parents])
    ]
    for mark, start in [*above, ("$HOME", home), (".", Path.cwd())]:
        if start != root and re.match(re.escape(str(start)) + r"([\\/]|$)", path):
            rest = path.removeprefix(str(start))
            if start in (home, folder) or home.name not in Path(rest).parts:
                return mark + rest
    if not os.path.lexists(path):  # Such as the name of a ROS topic.
        return path
    if path.startswith(str(root)) and home.name not in Path(path).parts:
        return f"{from_root}/{path.removeprefix(str(root))}"
    return Path(path).name
