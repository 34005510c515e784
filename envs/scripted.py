"""Scripted controllers, which serve as experts. Each chooses an action from the observation alone."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from .robot.scripted import stack_cubes
from .robot.single import Robot


def balance_pole(observation: np.ndarray) -> int:
    """CartPole: pushes the cart under the pole, and leans the pole a little towards the track's centre."""
    position, speed, angle, turning = observation
    return int(0.05 * position + 0.1 * speed + angle + 0.3 * turning > 0)


def swing_up(observation: np.ndarray) -> np.ndarray:
    """Pendulum: gives it the energy that it would have at rest on top, and catches it there."""
    cosine, sine, speed = observation
    if cosine > 0.85:
        torque = -10 * math.atan2(sine, cosine) - 2 * speed
    else:
        lacking = 15 * (1 - cosine) - speed**2 / 2  # The pendulum obeys θ″ = 15·sin θ + 3·torque.
        torque = lacking * math.copysign(1, speed)
    return np.array([min(max(torque, -2), 2)], np.float32)


_BY_ID: dict[str, Callable[[Any], Any]] = {
    "CartPole-v0": balance_pole,
    "CartPole-v1": balance_pole,
    "Pendulum-v1": swing_up,
    "zoo/StackThreeCube-v0": stack_cubes,
}


def scripted_policy(env: gym.Env) -> Callable[[Any], Any] | None:
    """The environment's own `scripted_action(observation)`, or one of the above, or None.

    A script knows the bare environment, so a wrapper that changes a space rules it out.
    """
    inside = env.unwrapped
    if (env.observation_space, env.action_space) != (inside.observation_space, inside.action_space):
        return None
    if isinstance(inside, Robot) and inside.arguments["control_mode"] != "pd_ee_delta_pos":
        return None
    return getattr(inside, "scripted_action", None) or _BY_ID.get(inside.spec.id if inside.spec else "")
