"""A scripted policy that shows the task is solvable with the ordinary observations and actions."""

import numpy as np

# Where things are in the observation, after the nine joints' angles and speeds.
_HAND, _GREEN, _RED, _PURPLE = (slice(start, start + 3) for start in (18, 25, 32, 39))
_SIDE = 0.04
_CLEARANCE = np.array([0, 0, 0.045])
_STRIDE = 0.1  # How far an action of 1 moves the hand's target.
_OPEN, _CLOSED = 1.0, -1.0


class ScriptedStacker:
    """For one episode of `zoo/StackThreeCube-v0` with `control_mode="pd_ee_delta_pos"`."""

    def __init__(self) -> None:
        self._phase, self._steps = 0, 0

    def act(self, observation: np.ndarray) -> np.ndarray:
        hand, green, red, purple = (observation[part] for part in (_HAND, _GREEN, _RED, _PURPLE))
        plan = []  # Where the hand goes, the gripper, how near is near enough, and the least steps to spend.
        for cube, base in ((red, green), (purple, red)):
            on_top = base + np.array([0, 0, _SIDE]) + hand - cube
            above = np.array([*hand[:2], on_top[2]]) + _CLEARANCE
            plan += [
                (cube + 2.5 * _CLEARANCE, _OPEN, 0.03, 0),  # High enough to pass over the stack.
                (cube + _CLEARANCE + [0, 0, 0.01], _OPEN, 0.01, 0),
                (cube, _OPEN, 0.008, 0),
                (cube, _CLOSED, 1.0, 3),
                (above, _CLOSED, 0.03, 0),
                (on_top + _CLEARANCE / 2, _CLOSED, 0.008, 0),
                (on_top, _CLOSED, 0.005, 0),
                (hand, _OPEN, 1.0, 3),
                (cube + 1.5 * _CLEARANCE, _OPEN, 0.02, 0),
            ]
        goal, gripper, near, least = plan[self._phase]
        if self._phase + 1 < len(plan) and self._steps >= least and np.linalg.norm(goal - hand) < near:
            self._phase, self._steps = self._phase + 1, 0
            goal, gripper, _, _ = plan[self._phase]
        self._steps += 1
        return np.array([*(1.5 * (goal - hand) / _STRIDE).clip(-1, 1), gripper], np.float32)
