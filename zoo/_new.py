"""`zoo new`: a working copy of an algorithm."""

import re
from pathlib import Path

from common._folder.run_folder import check_unused
from common._loading.algorithm import Algorithm, bundled_names
from common._messages import command
from common.errors import UsageError

from ._check.parents import RECORD, record_for_copy


def copy_algorithm(algorithm: Algorithm, folder: Path) -> None:
    try:
        check_unused(folder)
    except UsageError:
        raise UsageError(f"{folder} already holds something. Choose a new folder.") from None
    files = dict(algorithm.sources)
    if record := record_for_copy(algorithm):
        files[RECORD] = record
    files["README.md"] = _readme(algorithm, folder).encode()
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write into {folder}: {error.strerror}.") from None


def next_commands(algorithm: Algorithm, folder: Path) -> list[str]:
    def named(path: Path) -> str:
        return f"./{path}" if str(path) in bundled_names() or str(path).startswith("-") else str(path)

    source = algorithm.name if algorithm.bundled else algorithm.folder
    lines = ("check", named(folder)), ("train", named(folder)), ("sweep", source, named(folder), "--seeds", 5)
    return [command("zoo", *words) for words in lines]


def _readme(algorithm: Algorithm, folder: Path) -> str:
    """The original's idea and equations. Its commands, scores and curve do not hold for a copy."""
    page = algorithm.folder / "README.md"
    idea = page.read_text("utf-8", "replace").partition("## Run it")[0] if page.is_file() else ""
    idea = re.sub(r"\[([^]]*)\]\(\.\./[^)]*\)", r"\1", idea)  # Links to pages beside the original.
    commands = "\n".join(next_commands(algorithm, folder))
    return (
        f"{idea}## Run it\n\nThis folder began as a copy of `{algorithm.name}`.\n\n```sh\n{commands}\n```\n"
    )
