"""Chooses which of an algorithm's presets a run uses."""

from typing import Any

import gymnasium as gym

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..loading.environment import EnvFactory, split_name

_KINDS = {"discrete", "continuous"}
# For every algorithm. One episode's return here is mostly luck, so 20 episodes cannot tell two agents apart.
_EVAL_EPISODES = {"FrozenLake-v1": 1000, "FrozenLake8x8-v1": 1000, "Blackjack-v1": 10_000}


def preset_name(algorithm: Algorithm, name: str, env: gym.Env) -> str | None:
    """The environment's own preset, that of the environment inside, or the one for its kind of actions."""
    inside = env.unwrapped.spec
    kind = "continuous" if isinstance(env.action_space, gym.spaces.Box) else "discrete"
    names = (name, inside.id if inside else name, kind)
    return next(filter(None, (_key(algorithm, each) for each in names)), None)


def _key(algorithm: Algorithm, name: str) -> str | None:
    """A key that ends in * stands for every id that begins like it."""
    families = (key for key in algorithm.presets if key.endswith("*") and name.startswith(key[:-1]))
    return name if name in algorithm.presets else next(families, None)


def _evaluation(name: str) -> dict[str, Any]:
    return {"eval_episodes": _EVAL_EPISODES[name]} if name in _EVAL_EPISODES else {}


def preset_for(algorithm: Algorithm, chosen: dict[str, Any], factory: EnvFactory | None) -> dict[str, Any]:
    """It makes the environment only where the name does not settle the choice."""
    presets, name = algorithm.presets, chosen["env"]
    key = _key(algorithm, name)
    if key or not (presets.keys() & _KINDS or (presets and split_name(name)[0])):
        return _evaluation(name) | presets.get(key or "", {})
    inner, wrapped, _ = Description.of(chosen, factory).make()
    with wrapped:
        key = preset_name(algorithm, name, wrapped)
        inside = inner.unwrapped.spec.id if inner.unwrapped.spec else name
    # A factory has given the environment inside its arguments already.
    return _evaluation(inside) | {
        k: value for k, value in presets.get(key or "", {}).items() if k != "env_args" or key in _KINDS
    }
