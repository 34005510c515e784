"""Brings a stored run up to today's format. Nothing else knows that there were older ones."""

from typing import Any

from .files import FORMAT

# Settings that format 1 lacks, with the values that its runs had in effect.
_EVERY_RUN: dict[str, Any] = {"wrapper": [], "float_images": False}
_BY_ALGORITHM: dict[str, dict[str, Any]] = {}


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    """A run's config.json as today's release would have written it for the same run."""
    if record["format"] == 1:
        record = _from_format_1(record)
    return record | {"format": FORMAT}


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    algo = None if record.get("algo_folder") else record.get("algo")
    record = _EVERY_RUN | _BY_ALGORITHM.get(str(algo), {}) | record
    if "expert" in record:
        record.setdefault("transfer", False)
    # The first runs ignored masks. Later ones still lost a mask that a wrapper took out of the observation.
    wrapped = record["wrapper"] or record.get("env_factory")
    if "masks_used" not in record or (wrapped and not record["masks_used"]):
        record |= {"action_masks": False, "masks_used": False}
    if "images_used" not in record and algo in ("a2c", "dqn", "ppo"):  # The first runs flattened images.
        record |= {"convolutions": False, "images_used": False}
    if algo == "dqn":
        record.setdefault("dueling_streams", not record.get("dueling"))
    return record
