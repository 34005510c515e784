"""Saves a CSV file that may be open in a spreadsheet. On Windows, no other program can then write to it."""

from pathlib import Path

from common._messages import warn

from ..storage.files import write_text


def save_csv(path: Path, text: str) -> bool:
    """Says whether the file could be written. If not, the text waits in a second file beside it."""
    waiting = _waiting(path)
    try:
        write_text(path, text)
    except PermissionError:
        is_news = not waiting.exists()
        write_text(waiting, text)
        if is_news:
            warn(
                f"Cannot write to {path}. If it is open in a spreadsheet, close it. "
                f"Until it can be written, the newest rows are in {waiting.name}."
            )
        return False
    waiting.unlink(missing_ok=True)
    return True


def newest(path: Path) -> Path:
    """The file to read for `path`."""
    return _waiting(path) if _waiting(path).exists() else path


def _waiting(path: Path) -> Path:
    return path.with_name(path.name + ".new")
