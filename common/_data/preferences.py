"""Reads a JSON Lines file of preferences."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from envs._errors import BadInput
from envs._text import read_text

from ..data import Pair
from ..errors import UsageError

MAX_BYTES = 200_000_000


def read_pairs(path: str | Path) -> dict[int, Pair]:
    """By the number of their line. Blank lines, and keys other than a pair's three, are passed over."""
    try:
        lines = read_text(path, MAX_BYTES).split("\n")
    except BadInput as error:
        raise UsageError(str(error)) from None
    pairs = {
        number: _pair(line, f"{path}, line {number:,}")
        for number, line in enumerate(lines, 1)
        if line.strip()
    }
    if not pairs:
        raise UsageError(f"{path} holds no preferences.")
    return pairs


def pairs_hash(pairs: Iterable[Pair]) -> str:
    return hashlib.sha256(json.dumps(list(pairs)).encode()).hexdigest()[:12]


def _pair(line: str, where: str) -> Pair:
    form = 'Each line must be one object: {"prompt": "…", "chosen": "…", "rejected": "…"}'
    try:
        content = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{where}: this is not JSON ({getattr(error, 'msg', 'too large')}). {form}"
        ) from None
    for key in Pair._fields:
        if not isinstance(content, dict) or key not in content:
            raise UsageError(f'{where}: there is no "{key}". {form}')
        if not isinstance(content[key], str):
            raise UsageError(
                f'{where}: "{key}" is {json.dumps(content[key]):.60}, and must be a text. {form}'
            )
        if any("\ud800" <= character <= "\udfff" for character in content[key]):
            raise UsageError(f'{where}: "{key}" holds half of a character, as from a text that was cut.')
    if content["chosen"] == content["rejected"]:
        raise UsageError(f'{where}: "chosen" and "rejected" are the same text, so neither is preferred.')
    return Pair(*(content[key] for key in Pair._fields))
