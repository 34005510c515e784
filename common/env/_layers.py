"""Looks through the wrappers of an environment."""

import sys
from collections.abc import Iterator

import gymnasium as gym
from gymnasium.wrappers import TimeLimit


def layers(env: gym.Env, down_to: gym.Env | None = None) -> Iterator[gym.Wrapper]:
    """The environment's wrappers, the outermost first."""
    while isinstance(env, gym.Wrapper) and env is not down_to:
        yield env
        env = env.env


def time_limits(env: gym.Env) -> list[TimeLimit]:
    """The outermost first."""
    return [layer for layer in layers(env) if isinstance(layer, TimeLimit)]


def lift_time_limits(env: gym.Env) -> None:
    for layer in time_limits(env):
        layer._max_episode_steps = sys.maxsize
