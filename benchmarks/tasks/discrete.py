"""The tasks with discrete actions."""

import math

import numpy as np

from benchmarks.tasks.task import Task, bell, together


def poisson(mean: float, most: int) -> dict[int, float]:
    """The last outcome takes the probability of all larger ones."""
    chances = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(most)]
    return dict(enumerate([*chances, 1 - sum(chances)]))


class Stock(Task):
    """Order 0 to 5 boxes of 50 each day. A delivery costs 400 €, and unsold goods cost rent."""

    grid, actions, noise, length = (np.arange(0, 401, 10),), 6, poisson(6, 16), 60

    def start(self):
        return (10 * self.np_random.integers(20),)

    def advance(self, state, action, noise):
        stock = np.minimum(state[0] + 50 * action, 400)
        sold = np.minimum(stock, 10 * noise)
        return (stock - sold,), 20 * sold - 9 * 50 * action - 400 * (action > 0) - (stock - sold), False


class Thermostat(Task):
    """Three levels of heating hold a room at 294 K while the weather drifts. Four inputs are useless."""

    grid, actions, noise = (np.linspace(280, 305, 126), np.linspace(268, 288, 21)), 3, bell(1.0)
    useless = ((1013, 8), (55, 10), (0, 0.01), (230, 2))

    def start(self):
        return self.np_random.uniform(288, 298), self.np_random.uniform(273, 283)

    def advance(self, state, action, noise):
        room, outside = state
        room = room + 0.08 * (outside - room) + 1.1 * action
        return (room, outside + 0.05 * (278 - outside) + noise), -0.3 * abs(room - 294) - 0.12 * action, False


class Sale(Task):
    """Sell a house within 20 days: take today's offer or wait. The only reward is the price."""

    grid, actions, length = (np.linspace(200_000, 300_000, 21), np.arange(21)), 2, 20
    noise = dict.fromkeys(grid[0].tolist(), 1 / 21)

    def start(self):
        return self.np_random.choice(self.grid[0]), 20

    def advance(self, state, action, noise):
        offer, days = state
        sold = (action == 1) | (days <= 1)
        return (noise, days - 1), offer * sold, sold


class Queue(Task):
    """Staff 1 to 5 desks. Wages and waiting both cost, and rush hours come and go."""

    grid, actions = (np.arange(41), np.arange(2)), 5
    noise = together(poisson(2, 7), poisson(4, 10), {False: 0.92, True: 0.08})

    def start(self):
        return self.np_random.integers(8), self.np_random.integers(2)

    def advance(self, state, action, noise):
        (waiting, rush), (usual, extra, changes) = state, noise
        waiting = np.maximum(waiting + usual + rush * extra - 2 * (action + 1), 0)
        return (waiting, 1 - rush if changes else rush), -30 * (action + 1) - 7 * waiting, False


class Machine(Task):
    """Run, service or replace a machine that wears, by its hours. The day's profit is very noisy."""

    grid, actions, noise = (np.arange(0, 5001, 100),), 3, {100: 0.5, 200: 0.3, 500: 0.2}
    reward_noise = 1500.0

    def start(self):
        return (100 * self.np_random.integers(30),)

    def advance(self, state, action, noise):
        wear = np.where(action == 2, 0, np.maximum(state[0] - 500 * (action == 1), 0))
        return (wear + noise,), 2000 - wear**2 / 4000 - 1500 * (action == 1) - 4000 * (action == 2), False


class Battery(Task):
    """Sell, hold or buy a kilowatt-hour, at a price that swings around 0.30 €. Selling loses a tenth."""

    grid, actions, noise = (np.arange(7), np.linspace(0, 0.6, 61)), 3, bell(0.06)

    def start(self):
        return self.np_random.integers(3), self.np_random.uniform(0.2, 0.4)

    def advance(self, state, action, noise):
        charge, price = state
        bought = np.minimum(np.maximum(charge + action - 1, 0), 6) - charge
        reward = -price * bought * np.where(bought < 0, 0.9, 1)
        return (charge + bought, price + 0.3 * (0.3 - price) + noise), reward, False
