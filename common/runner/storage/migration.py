"""Brings a stored run up to today's format. Nothing else knows that there were older ones."""

from typing import Any

from .files import FORMAT

_SMOL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    """A run's config.json as today's release would have written it for the same run."""
    if record["format"] == 1:
        record = _from_format_1(record)
    return record | {"format": FORMAT}


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Adds each setting that the run lacks, with the value that keeps the meaning of its weights.

    Where today's default does the same, it gets that one, and so stays in one group with new runs.
    """
    algo = None if record.get("algo_folder") else record.get("algo")
    added: dict[str, Any] = {"wrapper": [], "float_images": False}
    if "expert" in record:
        added["transfer"] = False
    if "lora_rank" in record:
        plain = record.get("model") == _SMOL_LM and not (record.get("chat") or record.get("dataset"))
        added["joint_tokens"] = plain or record.get("model") == "tiny"
        if "dataset" in record:
            added["end_answers"] = not record["dataset"]
    if algo == "dqn":
        added["dueling_streams"] = not record.get("dueling")
    if algo == "her":
        added["whole_state"] = False
    if algo == "sarsa_lambda":  # In MountainCar's two dimensions, so few tiles are not hashed.
        flat = record.get("env") == "MountainCar-v0" and not record.get("wrapper")
        added["linear_hash"] = not (flat and record.get("bins") in range(45))
    record = added | record

    # The first runs ignored masks. Later ones still lost a mask that a wrapper took out of the observation.
    wrapped = record["wrapper"] or record.get("env_factory")
    if "masks_used" not in record or (wrapped and not record["masks_used"]):
        record |= {"action_masks": False, "masks_used": False}
    if "images_used" not in record and algo in ("a2c", "dqn", "ppo"):  # The first runs flattened images.
        record |= {"convolutions": False, "images_used": False}
    return record
