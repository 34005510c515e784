from common.runner.loading.algorithm import find_algorithm
from tests.helpers import edit
from zoo._new import copy_algorithm


def edited_copy(algo, folder, edits, parent=True):
    """Each edit is a file, its old text and its new text."""
    copy_algorithm(find_algorithm(algo), folder)
    for file, old, new in edits:
        edit(folder / file, old, new)
    if not parent:
        (folder / "parent.json").unlink()
    return folder
