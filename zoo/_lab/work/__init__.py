"""What runs in the lab's other processes."""

import traceback
import warnings
from collections.abc import Callable
from typing import Any

from common.errors import RunError, UsageError
from envs._errors import BadInput


def answer(task: Callable[..., Any], arguments: tuple, report: object) -> tuple[Any, str]:
    """The task's result, or else why there is none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return task(*arguments), ""
    except (UsageError, RunError, BadInput) as error:
        return None, str(error)
    except (Exception, SystemExit) as error:
        return None, "".join(traceback.format_exception(error, limit=-2)).rstrip()
