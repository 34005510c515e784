"""The untrained and the trained agent in the same episode."""

import sys
import time
import warnings
from typing import Any, NamedTuple

import numpy as np

from common._seeding import Stream
from common.env import Env

from ..plots.films import Clip, clip_of, draws, rendering_env
from ..training.evaluation import episode_seeds
from ..training.request import Request

# Their renderers take seconds to start, and a missing driver may crash the process.
_THREE_DIMENSIONAL = ("mujoco", "robot", "mani_skill", "pybullet")
_PROMPTS = 3


class Played(NamedTuple):
    clips: tuple[Clip, ...] = ()  # Before and after, or just one for an agent that learns nothing.
    lines: tuple[str, ...] = ()  # In their place, for episodes of text.
    why_not: str = ""


def before_and_after(
    request: Request, env: Env, agent: Any, scores: np.ndarray, patience: float, hurry: bool
) -> Played:
    """It is the final evaluation's first that got at least the mean of the `scores`."""
    if (transcript := request.kind.transcript(env, agent, _PROMPTS)) is not None:
        lines, deadline = [], time.monotonic() + 2 * patience
        for line in transcript:
            lines.append(line)
            if line.lstrip().startswith("after") and time.monotonic() > deadline:
                break
        return Played(lines=tuple(lines))
    if not draws(env):
        return Played(why_not="This environment draws no pictures.")
    if hurry and (_needs_renderer(env) or _has_window()):
        return Played(why_not="`zoo plot` on this run adds them.")
    seed = episode_seeds(request.config.seed, Stream.FINAL, int(np.argmax(scores >= scores.mean())) + 1)[-1]
    try:
        with warnings.catch_warnings(action="ignore"), rendering_env(request) as screen:
            agents = [request.agent(screen), agent] if agent.MODEL else [agent]
            return Played(tuple(clip_of(screen, each, seed, patience) for each in agents))
    except Exception as error:  # The page is worth having without them.
        return Played(why_not=f"The environment could not be drawn: {error}")


def _needs_renderer(env: Env) -> bool:
    """Whether the environment, or one that it holds, keeps an object of a simulator in three dimensions."""
    raw = env.raw.unwrapped
    kinds = [kind for part in (raw, *vars(raw).values()) for kind in type(part).__mro__]
    return any(name in kind.__module__ for kind in kinds for name in _THREE_DIMENSIONAL)


def _has_window() -> bool:
    """Closing an environment that has drawn would close a window of the user's own too."""
    return "pygame" in sys.modules and sys.modules["pygame"].display.get_surface() is not None
