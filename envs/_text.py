"""Reads a user's text file. This is the only place where such a file's bytes become text."""

import io
import json
from pathlib import Path

from ._errors import BadInput


def read_text(path: str | Path, max_bytes: int) -> str:
    """The file's text with every line ending as "\\n" and no byte-order mark."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise BadInput(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        if path.stat().st_size > max_bytes:
            raise BadInput(f"{path} is larger than the limit of {max_bytes:,} bytes for such a file.")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8 or UTF-16, with or without a byte-order mark.
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # The docs promise Windows-1252 too.
    if "\0" in text:
        raise BadInput(f"{path} is not a text file. Save it as UTF-8 text.")
    # Python programs on Windows often write CR CR LF for one line end.
    return io.StringIO(text.replace("\r\r\n", "\n"), newline=None).read()
