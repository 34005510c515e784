"""What there is to aim for."""

from collections.abc import Callable

import numpy as np
from gymnasium.spaces import Discrete

from common.env import Env
from common.errors import UsageError
from common.units import standardized

from .config import Config

MOST_GOALS = 64


def find_goals(env: Env, config: Config) -> tuple[int, Callable[[np.ndarray, int], bool]]:
    """Gives the number of goals, and a function that says whether a state meets one."""
    if env.raw.has_wrapper_attr("n_goals"):  # The environment names its own.
        goal_reached = env.raw.get_wrapper_attr("goal_reached")
        count = int(env.raw.get_wrapper_attr("n_goals"))
        return count, lambda state, goal: bool(goal_reached(env.raw_observation(state), goal))

    space = env.plain_space
    size = space.shape[0]
    if isinstance(env.raw.observation_space, Discrete):  # Each state, or range of states, is a goal.
        count = min(size, MOST_GOALS)
        return count, lambda state, goal: int(env.plain(state).argmax()) * count // size == goal

    axis = config.goal_coordinate
    if axis >= size:
        raise UsageError(f"--goal-coordinate must be below {size}, the length of the observation.")
    low, high = space.low[axis], space.high[axis]
    seen: Callable[[np.ndarray], np.ndarray] = np.asarray
    if not np.isfinite([low, high]).all():  # The bins then cut up the mean ± one standard deviation.
        low, high, seen = -1, 1, standardized(space)
    edges = np.linspace(low, high, config.goal_bins + 1)[1:-1]
    return config.goal_bins, lambda state, goal: int(edges.searchsorted(seen(env.plain(state))[axis])) == goal
