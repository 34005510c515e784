from pathlib import Path

import pytest

from common.runner.loading.algorithm import find_algorithm
from tests.helpers import edit
from zoo._new import copy_algorithm

# Episodes, rollouts, recorded data, an expert, a game, text and preferences.
ONE_OF_EACH_KIND = ("q_learning", "ppo", "behavior_cloning", "dagger", "alphazero", "grpo", "dpo")


def edited_copy(algo, folder, edits, parent=True):
    """Each edit is a file, its old text and its new text."""
    copy_algorithm(find_algorithm(algo), folder)
    for file, old, new in edits:
        edit(folder / file, old, new)
    if not parent:
        (folder / "parent.json").unlink()
    return folder


def give_check(folder, arguments):
    """A later CHECK replaces an earlier one."""
    with Path(folder, "config.py").open("a", encoding="utf-8") as config:
        config.write(f"\nfrom common.config import Check\n\nCHECK = Check({arguments})\n")


def verified_unless(in_every_run, *values, **options):
    """One case of a matrix, most of which is left to `make verify`."""
    return pytest.param(*values, marks=() if in_every_run else pytest.mark.verify, **options)
