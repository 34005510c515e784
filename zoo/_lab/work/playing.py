"""An episode that a person plays."""

import io
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from common.errors import RunError
from common.runner import BUNDLED, find_algorithm, picture_of, rendering_env, resolve

_LONGEST_SIDE = 600
_open = ExitStack()
_current: list[Any] = []  # The process has at most one environment.


class Scene(NamedTuple):
    jpeg: bytes
    reward: float  # So far.
    steps: int
    over: bool


def begin(task: str, seed: int) -> Scene:
    if not _current or _current[0].name != task:
        _current.clear()
        _open.close()
        request = resolve(find_algorithm(BUNDLED / "random_agent"), {"env": task, "action_masks": False})
        _current.append(_open.enter_context(rendering_env(request)))
    _current[0].tracker.tally.steps = 0
    _current[0].reset(seed=seed)
    return _scene()


def move(action: float) -> Scene:
    if not _current:
        raise RunError("The episode was lost. Begin a new one.")
    env = _current[0]
    if not env.tracker.over:
        env.step(np.full(env.action_space.shape, action, env.action_space.dtype))
    return _scene()


def _scene() -> Scene:
    env, content = _current[0], io.BytesIO()
    image = Image.fromarray(picture_of(env))
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(content, "JPEG", quality=90)
    return Scene(content.getvalue(), env.tracker.score, env.tracker.tally.steps, env.tracker.over)
