"""The time limits that an environment comes with: registered with its id, or set by `TimeLimit` wrappers."""

from collections.abc import Sequence

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from common.config._wrapper_spec import WrapperSpec
from common.env._layers import time_limits

from .wrappers import wrap


def wrap_with_limit(env: gym.Env, wrappers: Sequence[str], asked: int | None) -> tuple[gym.Env, int | None]:
    """The wrapped environment, and its own time limit. `asked` is the limit that the run is given.

    An environment made by id comes without its `TimeLimit`. Wrappers get it back, as `gym.make` would give
    it to them: some read it, and some take several steps at once.
    """
    spec = gym.registry.get(env.unwrapped.spec.id) if env.unwrapped.spec else None
    registered, added = spec.max_episode_steps if spec else None, None
    replaced = any(WrapperSpec.read(each).name == "TimeLimit" for each in wrappers)
    if wrappers and (registered or asked) and not replaced and not time_limits(env):
        env = added = TimeLimit(env, max(registered or 0, asked or 0))
    env = wrap(env, wrappers)
    limits = [registered if layer is added else layer._max_episode_steps for layer in time_limits(env)]
    return env, min(filter(None, limits), default=registered)
