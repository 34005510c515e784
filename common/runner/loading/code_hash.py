"""The `code_hash` that a run stores. It is equal for versions of the code that gave the same results.

code_hashes.json lists the code that has been measured, and `make code-hashes` writes it.
"""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

from .source import digest, read_package, without_comments

COMMON = Path(__file__).resolve().parents[2]
TABLE = Path(__file__).with_name("code_hashes.json")
# These parts of `common` only export names, or store and show results. "The kit" is here all the rest.
_NO_EFFECT = (
    "runner/__init__.py",
    *(f"runner/{part}/" for part in ("diagnosis", "folder", "plots", "report", "storage")),
)


@dataclass(frozen=True)
class Table:
    kit: str  # The fingerprint of the kit that the rest of the table holds for.
    kit_results: str  # It changes when the kit changes results. At first it is empty.
    folders: dict[str, str]  # The fingerprint of each bundled algorithm's folder.
    code_hashes: dict[str, str]  # What the runs of each store.
    copies: dict[str, str]  # The code hash of each earlier bundled folder, by its fingerprint.
    files: dict[str, str]  # The fingerprint of each text in the kit. Parsing them all takes half a second.

    def code_hash(self, folder: str, kit: str) -> str:
        """For a folder and a kit with these fingerprints. An unedited copy has that of its original."""
        if kit != self.kit:
            return combined(folder, kit)
        known = self.copies | {self.folders[name]: each for name, each in self.code_hashes.items()}
        if folder in known:
            return known[folder]
        return combined(folder, self.kit_results) if self.kit_results else folder


def code_hash(folder: str) -> str:
    """For a folder with that fingerprint, on the kit that this process runs."""
    table, kit = _installed()
    return table.code_hash(folder, kit)


@functools.cache
def _installed() -> tuple[Table, str]:
    """It is read once, since an edit of the kit has no effect on a process that has imported it."""
    table = Table(**json.loads(TABLE.read_bytes()))
    return table, kit_fingerprint(kit_sources(COMMON), table.files)


def kit_sources(common: Path) -> dict[str, bytes]:
    """With the same line ends on every system."""
    sources = read_package(common).items()
    return {name: text.replace(b"\r\n", b"\n") for name, text in sources if not name.startswith(_NO_EFFECT)}


def file_fingerprints(sources: dict[str, bytes], known: dict[str, str]) -> dict[str, str]:
    """For the digest of each text, that of its code. Only the texts that `known` lacks are parsed."""
    texts = {digest({name: text}): (name, text) for name, text in sources.items()}
    return {
        key: known.get(key) or digest({name: without_comments(text)}) for key, (name, text) in texts.items()
    }


def kit_fingerprint(sources: dict[str, bytes], known: dict[str, str]) -> str:
    return combined(*sorted(file_fingerprints(sources, known).values()))


def combined(*hashes: str) -> str:
    return digest({"": " ".join(hashes).encode()})
