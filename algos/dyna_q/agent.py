"""Dyna-Q, Dyna-Q+ and prioritised sweeping: Sutton and Barto (2018), sections 8.2 to 8.4."""

import math
from collections import defaultdict

import numpy as np

from common.env import Env
from common.masks import Mask, masked, random_action

from .config import Config

Pair = tuple[int, int]  # A state and an action.
Outcome = tuple[float, int, bool, Mask]  # Reward, next state, terminated, and the next state's mask.


def td_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    return reward if terminated else reward + gamma * next_value


def exploration_bonus(elapsed: int, kappa: float) -> float:
    """κ·√τ, for a pair that has not been played for τ steps."""
    return kappa * math.sqrt(elapsed)


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator, mask: Mask = None) -> int:
    """Any legal action with probability ε, else one of the best. Ties are broken at random."""
    if rng.random() < epsilon:
        return random_action(len(values), mask, rng)
    values = masked(values, mask)
    (best,) = (values == values[values.argmax()]).nonzero()
    return int(best[0] if len(best) == 1 else best[rng.integers(len(best))])


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = np.full((env.observation_space.n, env.action_space.n), config.initial_value)
        self.model: dict[Pair, Outcome] = {}  # What followed each pair the last time.
        self.pairs: list[Pair] = []  # The model's keys, to draw from.
        self.steps = 0
        self.played_at = np.zeros(self.q.shape, dtype=int)
        self.predecessors: dict[int, list[Pair]] = defaultdict(list)  # The pairs that lead to each state.
        self.priorities: dict[Pair, float] = {}  # Prioritised sweeping's queue.

    def act(self, state: int, mask: Mask = None) -> int:
        return int(masked(self.q[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(masked(self.q[state], mask).max())

    def action_values(self, state: int) -> np.ndarray:
        return self.q[state]

    def explore(self, state: int, epsilon: float, mask: Mask = None) -> int:
        return epsilon_greedy(self.q[state], epsilon, self.rng, mask)

    def observe(self, pair: Pair, mask: Mask, outcome: Outcome) -> None:
        """Model learning. The model takes the environment to be deterministic."""
        state = pair[0]
        if self.config.bonus and not self.played_at[state].any():
            # Dyna-Q+ also plans with a new state's untried actions, as if they led back to it for nothing.
            for action in range(self.q.shape[1]):
                if mask is None or mask[action]:
                    self.remember((state, action), (0.0, state, False, mask))
        self.remember(pair, outcome)
        self.steps += 1
        self.played_at[pair] = self.steps

    def remember(self, pair: Pair, outcome: Outcome) -> None:
        if pair in self.model:
            self.predecessors[self.model[pair][1]].remove(pair)
        else:
            self.pairs.append(pair)
        self.model[pair] = outcome
        self.predecessors[outcome[1]].append(pair)

    def td_error(self, pair: Pair) -> float:
        """r + κ·√τ + γ·max Q(s′, ·) − Q(s, a), with r and s′ from the model."""
        reward, next_state, terminated, next_mask = self.model[pair]
        if self.config.bonus:
            reward += exploration_bonus(self.steps - self.played_at[pair], self.config.bonus)
        next_value = masked(self.q[next_state], next_mask).max()
        return td_target(reward, next_value, terminated, self.config.gamma) - self.q[pair]

    def learn(self, pair: Pair, lr: float) -> float:
        """Q-learning's update, for a real step and a planned one alike. Gives the TD error."""
        error = self.td_error(pair)
        self.q[pair] += lr * error
        if self.config.prioritized:  # The update has changed the TD errors of these pairs only.
            for each in (pair, *self.predecessors[pair[0]]):
                self.priorities[each] = abs(self.td_error(each))
                if self.priorities[each] <= self.config.priority_threshold:
                    del self.priorities[each]
        return error

    def plan(self, lr: float) -> None:
        """Learns from pairs of the model: random ones, or those with the largest TD errors."""
        if self.config.prioritized:
            for _ in range(self.config.planning_steps):
                if not self.priorities:
                    break
                self.learn(max(self.priorities, key=self.priorities.__getitem__), lr)
        else:
            for number in self.rng.integers(len(self.pairs), size=self.config.planning_steps).tolist():
                self.learn(self.pairs[number], lr)
