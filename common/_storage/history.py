"""What has changed since older runs were stored, so that they still open and compare with new ones."""

from collections.abc import Mapping
from typing import Any

EVERY_ALGORITHM = "*"  # For a field of `RunConfig`.
_WITH_MASKS = ("Taxi-", "zoo/MaximizationBias-")

# The names of an agent's attributes are a file format. To rename one, add (algorithm, old name): new name.
RENAMED: dict[tuple[str, str], str] = {}

# To add a field to a config, add (algorithm, field): the value that older runs had in effect.
# Write the value as config.json would, with a list for a tuple. Where the field matters to some runs only,
# write a function of a run's other settings that gives today's default for the rest: those stay in one group.
ADDED: dict[tuple[str, str], Any] = {
    (EVERY_ALGORITHM, "wrapper"): [],
    # No older run used masks. `masks_in_effect` covers the environments that are not named here.
    (EVERY_ALGORITHM, "action_masks"): lambda run: not str(run.get("env")).startswith(_WITH_MASKS),
    ("dqn", "dueling_streams"): lambda run: not run.get("dueling"),
    # Without images the setting does nothing. `images_in_effect` covers the older runs that had some.
    ("a2c", "convolutions"): True,
    ("dqn", "convolutions"): True,
    ("ppo", "convolutions"): True,
}

# Code hashes of one algorithm that give the same results for the same settings. The first stands for all.
# Add the new hash here after a change that only adds a setting, a preset or a logged number.
# After a change that alters results, the new hash replaces all the others.
SAME_RESULTS: dict[str, tuple[str, ...]] = {
    "a2c": ("d5b98b4677f9", "7fce1a3889a4", "3c6da859d014", "d7edf0d5c987"),
    "c51": ("e7362989224c", "9701eb888a47"),
    "double_q_learning": ("e9de6616fb5b", "30bc7c64bfc0"),
    "dpo": ("d85f667104f7", "995c0bd5bffd"),
    "dqn": ("9403003c3c53", "44efec260d79", "fab519fa5904", "e3a3cd23b8ec", "a0b2020d9739"),
    "grpo": ("4935e008e7e6", "af7817e32a9a"),
    "hierarchical_dqn": ("6fce81b19edd", "bb7013e74aa5"),
    "mbpo": ("7d1421cb2320", "bcde9374e096"),
    "monte_carlo": ("773fadcc45e6",),
    "pets": ("10bbd5e9411b", "d89859e06ce9"),
    "policy_gradient": ("e77927a9512a", "c10e9f24503c", "76ab06d61c3f"),
    "ppo": ("718705566057", "d6235966b250", "75c8b89da122", "192050eec0ad", "88696ddad265"),
    "pqn": ("f35b630ae069", "15bfdce8b623"),
    "q_learning": ("93f9baf60cfe", "5443081aeb37"),
    "random_agent": ("00df9bfd875c", "f6908d969eae", "e9e439f5f434", "c645b34a2bd5"),
    "sac": ("1a50608f4050", "ad1fc63522ee", "8747d2b69068", "29f136e60644"),
    "sarsa": ("48a59f9987d7", "e95212422d30"),
    "savn": ("1a5d34b51ace", "e5fa1431d8f7"),
    "td3": ("ecb5f96f0e58", "eabc55faaba1", "b8e3794a6f4f"),
    "value_iteration": ("a5698afe21dc", "2b26b17d86fb", "2e6052840cb4"),
}


def added_fields(algorithm: str | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each added field with its value in older runs. Give None for an algorithm that is not bundled."""
    return {
        field: value(settings) if callable(value) else value
        for (owner, field), value in ADDED.items()
        if owner in (EVERY_ALGORITHM, algorithm)
    }


def masks_in_effect(record: Mapping[str, Any]) -> dict[str, Any]:
    """The setting that repeats a run from before masks, whatever its environment. Empty for a newer run."""
    return {} if "masks_used" in record else {"action_masks": False}


def images_in_effect(record: Mapping[str, Any]) -> dict[str, Any]:
    """The setting that repeats a run from the time when all images were flattened. Empty for a newer run."""
    older = "images_used" not in record and "convolutions" in record and not record.get("algo_folder")
    return {"convolutions": False} if older else {}


def standing_for(code_hash: str) -> str:
    """The one hash under which all versions with the same results are stored and compared."""
    return next((hashes[0] for hashes in SAME_RESULTS.values() if code_hash in hashes), code_hash)
