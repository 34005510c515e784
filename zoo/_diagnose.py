"""`zoo.diagnose`."""

import os
from dataclasses import replace
from pathlib import Path

from common.errors import UsageError
from common.runner import Diagnosis, Evidence, Run, RunFolder, diagnosis_of


def diagnose(run: Run | str | Path) -> Diagnosis:
    """Examines a finished or running run, or its folder. It runs none of the run's code."""
    if isinstance(run, Run):
        failure = RunFolder(run.path).read_failure() if run.path else None
        return diagnosis_of(replace(run._evidence, failure=failure))
    if not isinstance(run, str | os.PathLike):
        raise UsageError(f"zoo.diagnose takes a run or its folder, not a {type(run).__name__}.")
    return diagnosis_of(Evidence.of_folder(run))
