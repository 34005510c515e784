"""The tasks with continuous actions."""

import numpy as np

from benchmarks.tasks.task import Task, bell, together


class Cart(Task):
    """A linear system with a quadratic cost: bring a cart to the mark at 500 mm, between two buffers."""

    grid, actions = (np.linspace(0, 1000, 101), np.linspace(-1000, 1000, 81)), (-2000, 2000)
    noise, length = bell(15), 50

    def start(self):
        return self.np_random.uniform(200, 800), 0

    def advance(self, state, action, noise):
        place, speed = state
        cost = (place - 500) ** 2 + 0.05 * speed**2 + 0.005 * action**2
        return (place + 0.1 * speed, speed + 0.1 * action + noise), -cost, False


class Fishery(Task):
    """Catch up to half of a stock of fish, at 1,200 € a tonne. What is left grows logistically."""

    grid, actions, noise, length = (np.linspace(10, 12_000, 400),), (0, 0.5), bell(0.05), 50

    def start(self):
        return (self.np_random.uniform(2000, 8000),)

    def advance(self, state, action, noise):
        left = state[0] * (1 - action)
        return (left * (1 + 0.3 * (1 - left / 10_000) + noise),), 1200 * state[0] * action, False


class Cruise(Task):
    """Hold 100 km/h on a hilly road with the throttle. The reward is measured with a large error."""

    grid, actions, noise = (np.linspace(60, 140, 161), np.linspace(-8, 8, 17)), (0, 100), bell(0.8)
    reward_noise = 5.0

    def start(self):
        return self.np_random.uniform(85, 115), 0

    def advance(self, state, action, noise):
        speed, slope = state
        speed = speed + 0.08 * action - 0.0004 * speed**2 - 0.4 * slope
        return (speed, 0.9 * slope + noise), -abs(speed - 100) - 0.01 * action, False


class Tank(Task):
    """Pump water into a tank to hold 6,000 litres, against a demand that drifts. Five inputs are useless."""

    grid, actions = (np.linspace(0, 10_000, 201), np.linspace(0, 600, 13)), (0, 800)
    noise, useless = bell(40), ((285, 3), (7, 0.2), (50, 0.05), (0, 1000), (0.002, 0.001))

    def start(self):
        return self.np_random.uniform(3000, 8000), self.np_random.uniform(200, 400)

    def advance(self, state, action, noise):
        level, demand = state
        level = level + action - demand
        return (
            (level, demand + 0.1 * (300 - demand) + noise),
            -abs(level - 6000) / 50 - action**2 / 1e5,
            False,
        )


class Oven(Task):
    """Hold an oven at 450 K with up to 3,000 W. The heat passes through a coil, so it arrives late."""

    grid, actions = (np.linspace(290, 650, 121), np.linspace(290, 900, 62)), (0, 3000)
    noise = bell(1.5)

    def start(self):
        temperature = self.np_random.uniform(350, 480)
        return temperature, temperature

    def advance(self, state, action, noise):
        air, coil = state
        next_air = air + 0.1 * (coil - air) - 0.05 * (air - 293) + noise
        return (next_air, coil + 0.02 * action - 0.25 * (coil - air)), -(((next_air - 450) / 10) ** 2), False


class Dose(Task):
    """Ten doses bring a concentration to 0.0002 mol/l. The only reward is the error at the end."""

    grid, actions, length = (np.linspace(0, 6e-4, 241), np.arange(11)), (0, 50), 10
    noise = together(bell(0.02), bell(2e-6))

    def start(self):
        return self.np_random.uniform(0, 3e-4), 10

    def advance(self, state, action, noise):
        (concentration, left), (uptake, drift) = state, noise
        concentration = (0.9 + uptake) * concentration + 1.2e-6 * action + drift
        return (concentration, left - 1), -abs(concentration - 2e-4) * (left <= 1), left <= 1
