"""Tiny problems with known answers. Each adds one difficulty to those before it."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

END = None
Outcomes = list[tuple[float, int | None]]  # Reward and next state, each pair as likely as the others.


@dataclass(frozen=True)
class Problem:
    name: str
    story: str
    gamma: float
    moves: dict[int, tuple[Outcomes, Outcomes]]  # For each state, what follows each of the two actions.
    starts: tuple[int, ...] = (0,)
    values: dict[int, float] = field(default_factory=dict)  # Right for every policy.
    best: dict[int, int] = field(default_factory=dict)
    tolerance: float = 0.15
    time_limit: int = 20
    effort: float = 1.0  # Its budget, as a multiple of the usual one.
    most_n_step: int | None = None  # A longer return would reach the episode's end, and never bootstrap.
    looks_like: dict[int, int] = field(default_factory=dict)  # States whose observation is another's.

    def seen_on_the_way(self, state: int) -> list[int]:
        """The observations of a shortest episode that reaches the state, its own the last."""
        paths = [[start] for start in self.starts]
        for path in paths:  # The list grows as it is read.
            if path[-1] == state:
                break
            following = [to for each in self.moves[path[-1]] for _, to in each]
            paths += [[*path, to] for to in following if to is not None and to not in path]
        return [self.looks_like.get(each, each) for each in path]


def _either(*outcomes: tuple[float, int | None]) -> tuple[Outcomes, Outcomes]:
    return list(outcomes), list(outcomes)


def _ends(first: float, second: float) -> tuple[Outcomes, Outcomes]:
    return [(first, END)], [(second, END)]


CONSTANT = Problem(
    "constant reward", "One step gives the reward 1.", 0.9, {0: _ends(1, 1)}, values={0: 1}, effort=0.7
)
OBSERVATION = Problem(
    "reward by observation",
    "One step gives the reward 1 in state 0 and −1 in state 1.",
    0.9,
    {0: _ends(1, 1), 1: _ends(-1, -1)},
    starts=(0, 1),
    values={0: 1, 1: -1},
    effort=0.7,
)
LATER = Problem(
    "later reward",
    "Three steps give the rewards 1, 0 and 2, with γ = 0.5.",
    0.5,
    {0: _either((1, 1)), 1: _either((0, 2)), 2: _ends(2, 2)},
    values={0: 1.5, 1: 1, 2: 2},
    most_n_step=2,
)
CHANCE = Problem(
    "chance",
    "A coin leads from state 0 to state 1, with the reward 1, or to state 2, with the reward −1.",
    0.9,
    {0: _either((0, 1), (0, 2)), 1: _ends(1, 1), 2: _ends(-1, -1)},
    values={0: 0, 1: 1, 2: -1},
    tolerance=0.3,
    most_n_step=1,
)
ACTION = Problem(
    "reward by action",
    "Action 0 gives the reward 0.2, and action 1 gives 1.",
    0.9,
    {0: _ends(0.2, 1)},
    best={0: 1},
    effort=0.7,
)
BOTH = Problem(
    "reward by both",
    "In each of four states, one action gives the reward 1 and the other 0.2.",
    0.9,
    {0: _ends(1, 0.2), 1: _ends(0.2, 1), 2: _ends(0.2, 1), 3: _ends(1, 0.2)},
    starts=(0, 1, 2, 3),
    best={0: 0, 1: 1, 2: 1, 3: 0},
)
PATIENCE = Problem(
    "now or later",
    "With γ = 0.5, state 0 offers 0.2 now or 2 a step later; state 1 offers 1.2 now or 2 two steps later.",
    0.5,
    {0: ([(0.2, END)], [(0, 3)]), 1: ([(1.2, END)], [(0, 2)]), 2: _either((0, 3)), 3: _ends(2, 2)},
    starts=(0, 1),
    best={0: 1, 1: 0},
    effort=1.5,
)
ENDING = Problem(
    "true ending",
    "The episode terminates after five steps, each with the reward 1. γ = 0.9.",
    0.9,
    {state: _either((1, state + 1 if state < 4 else END)) for state in range(5)},
    values={0: 1 + 0.9 + 0.9**2 + 0.9**3 + 0.9**4, 4: 1},
    tolerance=0.4,
    time_limit=5,  # The limit falls on the last step too, and must not hide the termination.
)
TIME_LIMIT = Problem(
    "time limit",
    "Every step gives the reward 1. Episodes never terminate, and are truncated after five steps. γ = 0.9.",
    0.9,
    {0: _either((1, 0))},
    values={0: 10},
    tolerance=1.0,
    time_limit=5,
    effort=1.5,
)
UNEVEN = Problem(
    "uneven episodes",
    "Episodes terminate after one or two steps, or are truncated after three. γ = 0.5.",
    0.5,
    {0: _ends(-1, -1), 1: _either((-1, 2)), 2: _ends(-2, -2), 3: _either((-2, 4)), 4: _either((1, 4))},
    starts=(0, 1, 3),
    values={0: -1, 1: -2, 2: -2, 3: -1, 4: 2},
    tolerance=0.25,
    time_limit=3,
)
WHOSE_VALUE = Problem(
    "on- or off-policy",
    "State 0 leads to state 1, where action 1 gives the reward 1 and action 0 gives −1. γ = 0.9.",
    0.9,
    {0: _either((0, 1)), 1: _ends(-1, 1)},
    tolerance=0.22,
    effort=1.5,
)
MEMORY = Problem(
    "memory",
    "A cue, 0 or 1, is shown only at the start. Two steps later, the action with that number is rewarded.",
    0.9,
    {
        0: _either((0, 2)),
        1: _either((0, 3)),
        2: _either((0, 4)),
        3: _either((0, 5)),
        4: _ends(1, 0),
        5: _ends(0, 1),
    },
    starts=(0, 1),
    best={4: 0, 5: 1},
    effort=1.5,
    looks_like={3: 2, 5: 4},
)
ENTROPY = Problem(
    "entropy bonus",
    "Three steps give no reward. With α = 1, each later step is worth the highest entropy, log 2. γ = 0.9.",
    0.9,
    {0: _either((0, 1)), 1: _either((0, 2)), 2: _ends(0, 0)},
    values={0: (0.9 + 0.9**2) * math.log(2), 1: 0.9 * math.log(2), 2: 0},
    tolerance=0.2,
)
BOUNDS = Problem(
    "lopsided bounds",
    "Actions lie between (0, −0.8) and (5, 0.8), and the best one is (1, −0.5).",
    0.9,
    {0: _ends(0, 0)},
    tolerance=0.3,  # As a share of half the range.
    effort=2,
)
# Only for an agent that imitates. Here `best` is what the expert does.
CONTRARY = Problem(
    "contrary expert",
    "In each of two states, the expert takes the action with the reward 0.2, and not the one with 1.",
    0.9,
    {0: _ends(1, 0.2), 1: _ends(0.2, 1)},
    starts=(0, 1),
    best={0: 1, 1: 0},
)

PROBLEMS = (
    CONSTANT,
    OBSERVATION,
    LATER,
    CHANCE,
    ACTION,
    BOTH,
    PATIENCE,
    ENDING,
    TIME_LIMIT,
    UNEVEN,
    WHOSE_VALUE,
    MEMORY,
    ENTROPY,
    BOUNDS,
)
HARDEST = (BOTH, PATIENCE, UNEVEN, MEMORY, BOUNDS)  # Enough for a folder that keeps all its family's laws.
REACH = 0.5
BEST_ACTION = np.array([1.0, -0.5])
HALF_RANGE = np.array([2.5, 0.8])


@dataclass
class Behaviour:
    """What the agent did while it trained, over all parallel environments."""

    tries: Counter[tuple[int, int]] = field(default_factory=Counter)
    # Those that ended episodes.
    last_rewards: deque[float] = field(default_factory=lambda: deque(maxlen=300))


class ProblemEnv(gym.Env):
    """As continuous actions, −`REACH` is action 0 and `REACH` is action 1, with a mix of the two in between.

    Going further costs a little. Were the best action at a bound, a correct actor could saturate its tanh
    on the wrong side, and stay there.
    """

    def __init__(self, problem: Problem, continuous: bool, behaviour: Behaviour) -> None:
        self._problem, self._continuous, self._behaviour = problem, continuous, behaviour
        self._state = 0
        self.observation_space = gym.spaces.Discrete(len(problem.moves))
        self.action_space = gym.spaces.Box(-1, 1, (1,)) if continuous else gym.spaces.Discrete(2)
        if problem is BOUNDS:
            self.action_space = gym.spaces.Box(np.float32([0, -0.8]), np.float32([5, 0.8]))  # type: ignore[arg-type]
        self.P = {
            state: [
                [
                    (1 / len(outcomes), state if to is END else to, reward, to is END)
                    for reward, to in outcomes
                ]
                for outcomes in by_action
            ]
            for state, by_action in problem.moves.items()
        }

    def observe(self, state: int) -> Any:
        return state

    def scripted_action(self, state: int) -> Any:
        """For an agent that learns from an expert or its data."""
        if self._problem is BOUNDS:
            return BEST_ACTION
        action = self._problem.best.get(state, 1)
        return np.array([REACH * (2 * action - 1)]) if self._continuous else action

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        starts = self._problem.starts
        self._state = starts[int(self.np_random.random() * len(starts))]
        return self.observe(self._state), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        if self._problem is BOUNDS:
            return self.observe(0), -float(np.sum(abs(action - BEST_ACTION) / HALF_RANGE)), True, False, {}
        position = float(action[0]) / REACH if self._continuous else 2 * action - 1
        weight = min(max((position + 1) / 2, 0), 1)
        self._behaviour.tries[self._state, round(weight)] += 1
        draw = self.np_random.random()
        first, second = (outcomes[int(draw * len(outcomes))] for outcomes in self._problem.moves[self._state])
        if first[1] == second[1]:
            reward, next_state = (1 - weight) * first[0] + weight * second[0], first[1]
        else:
            reward, next_state = second if self.np_random.random() < weight else first
        if first != second:
            reward -= 0.6 * max(abs(position) - 1, 0)
        if next_state is END:
            self._behaviour.last_rewards.append(reward)
        else:
            self._state = next_state
        seen = self.observe(self._problem.looks_like.get(self._state, self._state))
        return seen, reward, next_state is END, False, {}
