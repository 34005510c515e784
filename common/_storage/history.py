"""What has changed since older runs were stored, so that they still open and compare with new ones."""

from typing import Any

EVERY_ALGORITHM = "*"  # For a field of `RunConfig`.

# The names of an agent's attributes are a file format. To rename one, add (algorithm, old name): new name.
RENAMED: dict[tuple[str, str], str] = {}

# To add a field to a config, add (algorithm, field): the value that older runs had in effect.
# Write the value as config.json would, with a list for a tuple.
ADDED: dict[tuple[str, str], Any] = {}

# Code hashes of one algorithm that give the same results for the same settings. The first stands for all.
# Add the new hash here after a change that only adds a setting, a preset or a logged number.
SAME_RESULTS: list[tuple[str, ...]] = [
    ("bdaae5cda43c", "7d06c39810b9"),  # ppo
    ("00df9bfd875c", "f6908d969eae"),  # random_agent
    ("1a50608f4050", "ad1fc63522ee"),  # sac
]


def added_fields(algorithm: str | None) -> dict[str, Any]:
    """Each added field with its value in older runs. Give None for an algorithm that is not bundled."""
    return {field: value for (owner, field), value in ADDED.items() if owner in (EVERY_ALGORITHM, algorithm)}


def standing_for(code_hash: str) -> str:
    """The one hash under which all versions with the same results are stored and compared."""
    return next((hashes[0] for hashes in SAME_RESULTS if code_hash in hashes), code_hash)
