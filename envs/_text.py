"""Reads a user's text file. This is the only place where such a file's bytes become text."""

import io
import json
from pathlib import Path

from ._errors import BadInput

UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def read_text(path: str | Path, max_bytes: int) -> str:
    """The text of a UTF-8 or UTF-16 file, with every line ending as "\\n" and no byte-order mark."""
    try:
        return _read(Path(path).expanduser(), max_bytes, "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: a character is not UTF-8. Save the file as UTF-8.") from None


def read_text_with_gaps(path: str | Path, max_bytes: int) -> str:
    """Like `read_text`, but a character in another encoding becomes `UNREADABLE`."""
    return _read(Path(path).expanduser(), max_bytes, "replace")


def _read(path: Path, max_bytes: int, errors: str) -> str:
    if not path.is_file():
        raise BadInput(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        if path.stat().st_size > max_bytes:
            raise BadInput(f"{path} is larger than the limit of {max_bytes:,} bytes for such a file.")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    text = data.decode(json.detect_encoding(data), errors)
    if "\0" in text:
        raise BadInput(f"{path} is not a text file. Save it as UTF-8 text.")
    # Python programs on Windows often write CR CR LF for one line end.
    return io.StringIO(text.replace("\r\r\n", "\n"), newline=None).read()
