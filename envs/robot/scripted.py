"""A scripted policy that stacks the cubes. It has no memory, so it can say what to do in any state."""

import numpy as np

# Where things are in the observation. It starts with the nine joints' angles, the fingers last.
_FINGERS = slice(7, 9)
_HAND, _GREEN, _RED, _PURPLE = (slice(start, start + 3) for start in (18, 25, 32, 39))
_SIDE = 0.04  # All lengths are in metres.
_GAIN = 15  # An action of 1 moves the hand's target by 0.1, and the hand follows a part of the way.
_OPEN, _CLOSED = 1.0, -1.0
_UP = np.array([0, 0, 1])
_GRIP = 0.008  # It grips a cube this far above its centre, so that the hand clears a stack beside it.
_OVER_THE_STACK, _OVER_THE_BASE = 0.09, 0.035  # How high above its goal it travels: empty, and with a cube.


def stack_cubes(observation: np.ndarray) -> np.ndarray:
    """An action of `zoo/StackThreeCube-v0` with `control_mode="pd_ee_delta_pos"`."""
    hand, green, red, purple = (observation[part] for part in (_HAND, _GREEN, _RED, _PURPLE))
    opening = observation[_FINGERS].mean()  # 0.04 when open, and 0.02 to 0.028 around a cube.
    for cube, base in ((red, green), (purple, red)):
        to_cube, to_place = cube + _GRIP * _UP - hand, base + _SIDE * _UP - cube
        between_fingers = _within(to_cube, 0.025, 0.02)
        if _within(to_place, 0.015, 0.008):
            if between_fingers and opening < 0.034:  # It is in place, and the hand has yet to let go.
                return _action(to_place, _OPEN if _within(to_place, 0.012, 0.008) else _CLOSED)
        elif between_fingers and 0.012 < opening < 0.029:  # The hand holds it.
            return _action(_from_above(to_place, _OVER_THE_BASE), _CLOSED)
        else:
            gripper = _CLOSED if _within(to_cube, 0.012, 0.012) else _OPEN
            return _action(_from_above(to_cube, _OVER_THE_STACK), gripper)
    return _action(to_cube + 0.06 * _UP, _OPEN)


def _within(offset: np.ndarray, sideways: float, upright: float) -> bool:
    return bool(np.hypot(*offset[:2]) < sideways and abs(offset[2]) < upright)


def _from_above(offset: np.ndarray, clearance: float) -> np.ndarray:
    """A way down a funnel: high while the goal is far to the side, and sideways only when high enough."""
    height = np.clip(2 * (np.hypot(*offset[:2]) - 0.008), 0, clearance)
    rise = offset[2] + height
    return np.array([*offset[:2] * np.clip(1.5 - rise / 0.025, 0, 1), rise])


def _action(move: np.ndarray, gripper: float) -> np.ndarray:
    return np.array([*(_GAIN * move).clip(-1, 1), gripper], np.float32)


class ScriptedStacker:
    """For `zoo/StackThreeCube-v0` with `control_mode="pd_ee_delta_pos"`."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        return stack_cubes(observation)
