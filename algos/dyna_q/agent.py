"""Dyna-Q, Dyna-Q+ and prioritised sweeping: Sutton and Barto (2018), sections 8.2 to 8.4."""

import math
from collections import defaultdict

import numpy as np

from common.actions import any_action
from common.env import Env
from common.tables import all_actions, q_table

from .config import Config

Pair = tuple[int, int]  # A state and an action.
Outcome = tuple[float, int, bool]  # The reward, the next state, and whether that is terminal.


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """Gives y = r + γ·V(s′) for one step, or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


def exploration_bonus(elapsed: int, kappa: float) -> float:
    """Gives κ·√τ, for a pair that has not been played for τ steps."""
    return kappa * math.sqrt(elapsed)


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Takes Q(s, ·). Gives any action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return any_action(values, rng)
    best = np.flatnonzero(values == values.max())
    return int(best[rng.integers(len(best))])


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = q_table(env, config.initial_value)  # A numpy array: q[state, action].
        self.model: dict[Pair, Outcome] = {}  # What followed each pair the last time.
        self.pairs: list[Pair] = []  # The model's keys, to draw from.
        self.steps = 0  # Real steps so far.
        self.played_at = np.zeros(self.q.shape, dtype=int)  # Each pair's last step, or 0 if it has none.
        self.predecessors: dict[int, list[Pair]] = defaultdict(list)  # The pairs that lead to each state.
        self.priorities: dict[Pair, float] = {}  # Prioritised sweeping's queue.

    def act(self, state: int) -> int:
        """Gives the state's best action."""
        return int(self.q[state].argmax())

    def value(self, state: int) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.q[state].max())

    def action_values(self, state: int) -> np.ndarray:
        """Gives Q(s, ·)."""
        return self.q[state]

    def observe(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        """Puts a real step into the model, counts it, and notes when its pair was played.

        In a new state, Dyna-Q+ first enters each action as if it led back to that state with the reward 0.
        """
        if self.config.bonus and not self.played_at[state].any():
            for untried in all_actions(self.q[state]):
                self.remember((state, untried), (0.0, state, False))
        self.remember((state, action), (reward, next_state, terminated))
        self.steps += 1
        self.played_at[state, action] = self.steps

    def remember(self, pair: Pair, outcome: Outcome) -> None:
        """Makes this the pair's one outcome in `model`, and brings `pairs` and `predecessors` up to date."""
        if pair in self.model:
            _, old_next_state, _ = self.model[pair]
            self.predecessors[old_next_state].remove(pair)
        else:
            self.pairs.append(pair)
        _, next_state, _ = outcome
        self.model[pair] = outcome
        self.predecessors[next_state].append(pair)

    def td_error(self, pair: Pair) -> float:
        """Gives r + κ·√τ + γ·max Q(s′, ·) − Q(s, a), with r and s′ from the model. κ is `config.bonus`."""
        reward, next_state, terminated = self.model[pair]
        if self.config.bonus:
            reward += exploration_bonus(self.steps - self.played_at[pair], self.config.bonus)
        next_value = self.q[next_state].max()
        return td_target(reward, next_value, terminated, self.config.gamma) - self.q[pair]

    def learn(self, pair: Pair, lr: float) -> float:
        """Q(s, a) ← Q(s, a) + α·δ, for a real step and a planned one alike. Gives the TD error δ.

        Prioritised sweeping then renews the pair's priority, and those of the pairs that lead to its state.
        """
        error = self.td_error(pair)
        self.q[pair] += lr * error
        if self.config.prioritized:
            state, _ = pair
            for changed in (pair, *self.predecessors[state]):
                self.prioritize(changed)
        return error

    def prioritize(self, pair: Pair) -> None:
        """Sets the pair's priority to |δ|, or takes it out of the queue if that is within the threshold."""
        priority = abs(self.td_error(pair))
        if priority > self.config.priority_threshold:
            self.priorities[pair] = priority
        else:
            self.priorities.pop(pair, None)

    def plan(self, lr: float) -> None:
        """Learns from `planning_steps` pairs of the model, each drawn at random.

        Prioritised sweeping takes the pair of the highest priority each time, and stops if there is none.
        """
        if self.config.prioritized:
            for _ in range(self.config.planning_steps):
                if not self.priorities:
                    break
                self.learn(max(self.priorities, key=lambda pair: self.priorities[pair]), lr)
        else:
            for number in self.rng.integers(len(self.pairs), size=self.config.planning_steps):
                self.learn(self.pairs[number], lr)
