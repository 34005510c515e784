"""Two coordinates of a small state, over which an agent's values and actions can be drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from .grids import known_name
from .questions import Questions

_SIDE = 27
_MOST_COORDINATES = 8


@dataclass(frozen=True)
class Plane:
    names: tuple[str, str]
    x: np.ndarray
    y: np.ndarray
    observation: Callable[[Any, Any], Any]
    actions: Sequence[str] | str = "action"  # A name for each discrete one, or what the number means.
    others: str = ""  # Where the other coordinates are.
    shift: int = 0  # From an action's number to the number that it stands for.


def _span(low: float, high: float) -> np.ndarray:
    return np.linspace(low, high, _SIDE)


def _vector(*numbers: float) -> np.ndarray:
    return np.array(numbers, np.float32)


def known_planes(raw: Any) -> list[Plane]:
    match known_name(raw):
        case "CartPoleEnv":
            return [
                Plane(
                    ("angle of the pole", "its angular velocity"),
                    _span(-0.2, 0.2),
                    _span(-1.5, 1.5),
                    lambda angle, speed: _vector(0, 0, angle, speed),
                    ("push left", "push right"),
                    "the cart at rest in the middle",
                )
            ]
        case "PendulumEnv":
            return [
                Plane(
                    ("angle (0 is upright)", "angular velocity"),
                    _span(-np.pi, np.pi),
                    _span(-8, 8),
                    lambda angle, speed: _vector(np.cos(angle), np.sin(angle), speed),
                    "torque",
                )
            ]
        case "MountainCarEnv" | "Continuous_MountainCarEnv":
            pushes = "force" if isinstance(raw.action_space, Box) else ("left", "no push", "right")
            return [Plane(("position", "velocity"), _span(-1.2, 0.5), _span(-0.069, 0.069), _vector, pushes)]
        case "BlackjackEnv":
            return [
                Plane(
                    ("the dealer's card", "the player's sum"),
                    np.arange(1, 11),
                    np.arange(12, 22),
                    lambda card, total, ace=ace: (total, card, ace),  # type: ignore[misc]
                    ("stick", "hit"),
                    name,
                )
                for ace, name in enumerate(("no usable ace", "a usable ace"))
            ]
        case "CarRental":
            cars = np.arange(21)
            names = ("cars at the second site", "cars at the first site")
            meaning = "cars moved to the second site"
            return [Plane(names, cars, cars, lambda second, first: 21 * first + second, meaning, shift=-5)]
    return []


def guessed_planes(ask: Questions) -> list[Plane]:
    """The two coordinates that change the agent's answers most, with the others at their medians."""
    space = ask.space
    is_small = isinstance(space, Box) and len(space.shape) == 1 and 2 <= space.shape[0] <= _MOST_COORDINATES
    if not is_small or ask.uses_masks:
        return []
    seen = np.concatenate(ask.episodes(3, most_steps=200), dtype=float)
    middle, margin = np.median(seen, axis=0), np.maximum(np.ptp(seen, axis=0), 1e-6) / 4
    low, high = np.maximum(seen.min(0) - margin, space.low), np.minimum(seen.max(0) + margin, space.high)

    def moved(*changes: tuple[int, float]) -> np.ndarray:
        observation = middle.copy()
        for coordinate, number in changes:
            observation[coordinate] = number
        return (observation if space.dtype.kind == "f" else observation.round()).astype(space.dtype)

    def effect(coordinate: int) -> tuple[float, float]:
        along = [moved((coordinate, number)) for number in np.linspace(low[coordinate], high[coordinate], 5)]
        values = np.nan_to_num([ask.value(each) for each in along])
        return float(np.ptp([ask.action(each) for each in along], axis=0).sum()), float(np.ptp(values))

    ask.plan(_SIDE**2)
    first, second = sorted(sorted(range(len(middle)), key=effect, reverse=True)[:2])
    return [
        Plane(
            (f"observation[{first}]", f"observation[{second}]"),
            _span(low[first], high[first]),
            _span(low[second], high[second]),
            lambda x, y: moved((first, x), (second, y)),
            others="the other coordinates at their medians" if len(middle) > 2 else "",
        )
    ]
