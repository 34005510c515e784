"""Jack's car rental: Sutton and Barto, example 4.2."""

import math
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

from ._drawing import draw_bars
from ._tabular import METADATA

MOST_CARS, MOST_MOVED = 20, 5
RENT, MOVE_COST = 10.0, 2.0
REQUESTS, RETURNS = (3, 4), (3, 2)  # The means of the Poisson distributions at the two sites.
SIDE = MOST_CARS + 1
_OUTCOME = np.dtype([("probability", float), ("next_state", int), ("reward", float), ("terminated", bool)])


class CarRental(gym.Env):
    """The state is 21·(cars at the first site) + (cars at the second). Episodes never terminate.

    Action a moves a − 5 cars from the first site to the second overnight, or as many of those as there are,
    and always costs 2·|a − 5|. The next day each rental gives 10, and then the returned cars come in.
    Cars beyond 20 at a site are lost.

    `P` has two million outcomes, so each `P[state][action]` is a record array. It holds the mean reward.
    """

    metadata = METADATA

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Discrete(SIDE**2)
        self.action_space = gym.spaces.Discrete(2 * MOST_MOVED + 1)
        self._cars, self._moved = [0, 0], 0

    @property
    def P(self) -> dict[int, dict[int, np.ndarray]]:
        return _model()

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        state = int(self.np_random.integers(SIDE**2))
        self._cars, self._moved = list(divmod(state, SIDE)), 0
        return state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        if not 0 <= action <= 2 * MOST_MOVED:
            raise ValueError(f"The action {action} is not in {self.action_space}.")
        self._moved = int(action) - MOST_MOVED
        reward = -MOVE_COST * abs(self._moved)
        for site, cars in enumerate(_morning(self._cars[0], self._cars[1], self._moved)):
            rented = min(cars, int(self.np_random.poisson(REQUESTS[site])))
            self._cars[site] = min(cars - rented + int(self.np_random.poisson(RETURNS[site])), MOST_CARS)
            reward += RENT * rented
        return self._cars[0] * SIDE + self._cars[1], reward, False, False, {}

    def render(self) -> Any:
        moved = f"moved to site {2 if self._moved >= 0 else 1}"
        bars = {"cars at site 1": self._cars[0], "cars at site 2": self._cars[1], moved: abs(self._moved)}
        return draw_bars(self.render_mode, bars, 2, 0, MOST_CARS)


def _morning(first: int, second: int, move: int) -> tuple[int, int]:
    move = max(-second, min(move, first))
    return min(first - move, MOST_CARS), min(second + move, MOST_CARS)


def _capped_poisson(mean: float, cap: int) -> np.ndarray:
    """The probabilities that min(X, cap) is 0 to cap. The last holds the whole tail."""
    below = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(cap)]
    return np.array([*below, max(0.0, 1 - sum(below))])


def _day(site: int, cars: int) -> tuple[np.ndarray, float]:
    """The probability of each number of cars in the evening, and the mean number of rentals."""
    rentals, evening = _capped_poisson(REQUESTS[site], cars), np.zeros(SIDE)
    for rented, chance in enumerate(rentals):
        left = cars - rented
        evening[left:] += chance * _capped_poisson(RETURNS[site], MOST_CARS - left)
    return evening, float(rentals @ np.arange(cars + 1))


@cache
def _model() -> dict[int, dict[int, np.ndarray]]:
    days = [[_day(site, cars) for cars in range(SIDE)] for site in (0, 1)]
    outcomes = np.zeros((SIDE**2, 2 * MOST_MOVED + 1, SIDE**2), _OUTCOME)
    outcomes["next_state"] = np.arange(SIDE**2)
    for state, action in np.ndindex(outcomes.shape[:2]):
        move = action - MOST_MOVED
        cars = _morning(state // SIDE, state % SIDE, move)
        (first, first_rentals), (second, second_rentals) = days[0][cars[0]], days[1][cars[1]]
        outcomes["probability"][state, action] = np.outer(first, second).ravel()
        outcomes["reward"][state, action] = RENT * (first_rentals + second_rentals) - MOVE_COST * abs(move)
    outcomes.flags.writeable = False  # Every instance shares it.
    return {state: dict(enumerate(by_action)) for state, by_action in enumerate(outcomes)}
