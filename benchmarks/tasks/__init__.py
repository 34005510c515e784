"""Twelve small tasks, as students bring them: in their own units, with no preset and a known optimum."""

from .continuous import Cart, Cruise, Dose, Fishery, Oven, Tank
from .discrete import Battery, Machine, Queue, Sale, Stock, Thermostat

# The general defaults are tuned on the first half alone. Each half has three tasks with discrete actions and
# three with continuous ones, and among them a noisy reward, a late reward and useless inputs.
HALVES = {
    "tuning": (Stock, Thermostat, Sale, Cart, Fishery, Cruise),
    "held_out": (Queue, Machine, Battery, Tank, Oven, Dose),
}
