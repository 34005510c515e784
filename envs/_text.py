"""Reads a user's text file, however it was saved."""

import codecs
import re
from pathlib import Path

from ._errors import BadInput

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it starts with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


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
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # What Windows calls ANSI.
    if "\0" in text:
        raise BadInput(f"{path} is not a text file. Save it as UTF-8 text.")
    return re.sub(r"\r\r\n|\r\n|\r", "\n", text.lstrip("\ufeff")).removesuffix("\x1a")


def _encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data[:2]:  # UTF-16 without a mark: an ASCII character has one zero byte.
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"
