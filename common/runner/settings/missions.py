"""MiniGrid and BabyAI say what to do in a sentence, which their usual wrapper leaves out."""

import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from common.errors import UsageError

from ..loading.environment import build

_RESETS = 30


def refuse_varying_mission(settings: Mapping[str, Any]) -> None:
    if "OneHotCells" not in settings.get("wrapper", ()):
        return
    # BabyAI prints a line for each level that it draws and rejects.
    with build(settings["env"], settings["env_args"]) as env, redirect_stdout(io.StringIO()):
        missions = sorted({env.reset(seed=seed)[0]["mission"] for seed in range(_RESETS)})
    if len(missions) > 1:
        raise UsageError(
            f"The mission of {settings['env']} varies, as in {missions[0]!r} and {missions[-1]!r}, and no "
            "agent here reads it. Name a --wrapper that turns it into numbers, or, if the view alone shows "
            "what to do, add: --wrapper OneHotCells"
        )
