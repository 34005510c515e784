"""The environment as an algorithm sees it: a single one, or parallel ones that step together."""

from envs.games import Game, Position

from ._goals import Goals
from ._images import Images
from ._parallel import Copies, Rollout, stack
from ._single import Env
from ._task import Problem, Task

__all__ = ["Copies", "Env", "Game", "Goals", "Images", "Position", "Problem", "Rollout", "Task", "stack"]
