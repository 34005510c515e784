"""The tasks that a person can play, and their keys."""

from typing import NamedTuple

_UP, _RIGHT, _DOWN, _LEFT = "ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"


class Controls(NamedTuple):
    keys: dict[str, float]  # The action of each, in the form in which an agent gives it.
    help: str
    pace: float = 0  # Steps a second. With 0, each key takes one step.
    idle: float | None = None  # The action while no key is down. None repeats the last one.


def _grid(goal: str) -> Controls:
    return Controls({_UP: 0, _RIGHT: 1, _DOWN: 2, _LEFT: 3}, f"The arrow keys move. {goal}")


CONTROLS = {
    "CartPole-v1": Controls(
        {_LEFT: 0, _RIGHT: 1},
        "← and → push the cart, until you press the other one. Keep the pole up. Time runs six times slower.",
        8,
    ),
    "MountainCar-v0": Controls({_LEFT: 0, _RIGHT: 2}, "Hold ← or →. Swing to reach the flag.", 20, 1),
    "Pendulum-v1": Controls({_LEFT: 1, _RIGHT: -1}, "Hold ← or →. Swing it up, and keep it there.", 12, 0),
    "Acrobot-v1": Controls({_LEFT: 0, _RIGHT: 2}, "Hold ← or →. Swing the tip above the line.", 10, 1),
    "zoo/CliffWalking-v0": _grid("Each step costs 1, and the cliff 100."),
    "zoo/DynaMaze-v0": _grid("Reach the green cell."),
    "zoo/WindyGridworld-v0": _grid("The wind pushes you up in the blue columns, and each step costs 1."),
    "FrozenLake-v1": Controls(
        {_LEFT: 0, _DOWN: 1, _RIGHT: 2, _UP: 3},
        "The arrow keys move, but two times in three you slip sideways.",
    ),
    "Taxi-v4": Controls(
        {_DOWN: 0, _UP: 1, _RIGHT: 2, _LEFT: 3, "p": 4, "d": 5},
        "The arrow keys drive. P picks the passenger up, and D drops them off.",
    ),
    "Blackjack-v1": Controls({"s": 0, "h": 1}, "H takes another card, and S sticks."),
}
