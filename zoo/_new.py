"""`zoo new`: a working copy of an algorithm."""

from pathlib import Path

from common._folder.run_folder import check_unused
from common._loading.algorithm import Algorithm
from common.errors import UsageError


def copy_algorithm(algorithm: Algorithm, folder: Path) -> None:
    try:
        check_unused(folder)
    except UsageError:
        raise UsageError(f"{folder} already holds something. Choose a new folder.") from None
    files = dict(algorithm.sources)
    readme = algorithm.folder / "README.md"
    if readme.is_file():  # The curve in it is the original's.
        lines = readme.read_bytes().splitlines(keepends=True)
        files["README.md"] = b"".join(line for line in lines if not line.startswith(b"!["))
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write into {folder}: {error.strerror}.") from None
