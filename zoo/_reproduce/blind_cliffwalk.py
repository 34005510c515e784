"""Schaul et al. (2016), figure 2: the Blind Cliffwalk, where one transition in thousands has a reward."""

import numpy as np

from algos.q_learning.agent import td_target
from algos.rainbow.priorities import SumTree, priority

from .result import Result, counted, panels

_STEP_SIZE, _GOOD_ERROR, _MOST_STATES, _SEEDS = 0.25, 1e-3, 12, 10
_METHODS = {"uniform": 0.0, "proportional": 1.0}  # Their α.
Transition = tuple[int, int, float, bool]  # State, action, reward, terminated. The next state is one further.


def memory(n: int) -> list[Transition]:
    """What all 2ⁿ sequences of actions meet. In state s, action s mod 2 leads on and the other one ends."""
    transitions: list[Transition] = []
    for state in range(n):
        last = state == n - 1
        both = [(state, state % 2, float(last), last), (state, 1 - state % 2, 0.0, True)]
        transitions += both * 2 ** (n - state - 1)
    return transitions


def updates_needed(n: int, alpha: float, rng: np.random.Generator) -> int:
    """Until the table's mean squared error is small."""
    transitions, gamma, states = memory(n), 1 - 1 / n, np.arange(n)
    transitions = [transitions[place] for place in rng.permutation(len(transitions))]
    exact = np.zeros((n, 2))
    exact[states, states % 2] = gamma ** states[::-1]
    q, tree, count = rng.normal(0, 0.1, (n + 1, 2)), SumTree(len(transitions)), 0
    tree.set(np.arange(len(transitions)), 1.0)
    squares = np.square(q[:n] - exact).sum()
    while squares / exact.size >= _GOOD_ERROR:
        place = int(tree.sample(1, rng)[0][0] if alpha else rng.integers(len(transitions)))
        state, action, reward, terminated = transitions[place]
        error = td_target(reward, max(q[state + 1]), terminated, gamma) - q[state, action]
        squares -= (q[state, action] - exact[state, action]) ** 2
        q[state, action] += _STEP_SIZE * error
        squares += (q[state, action] - exact[state, action]) ** 2
        if alpha:
            tree.set(place, priority(error, alpha))
        count += 1
    return count


def run(effort: float) -> Result:
    lengths = range(2, max(4, round(_MOST_STATES * effort)) + 1)
    sizes, medians = [len(memory(n)) for n in lengths], {}
    figure, (axes,) = panels(1)
    for name, alpha in _METHODS.items():
        seeds = counted(_SEEDS * effort, name)
        counts = np.array(
            [[updates_needed(n, alpha, np.random.default_rng([s, n])) for n in lengths] for s in seeds]
        )
        medians[name] = np.median(counts, axis=0)
        axes.loglog(sizes, medians[name], ".-", label=f"{name}: the median, and the range")
        axes.fill_between(sizes, counts.min(0), counts.max(0), alpha=0.2, linewidth=0)
    axes.set(xlabel="transitions in the replay buffer", ylabel="updates until the values are learned")
    axes.legend()
    rows = [
        (f"{name}, updates for {sizes[-1]:,} transitions", each[-1], "") for name, each in medians.items()
    ]
    rows += [("uniform needs this many times more", medians["uniform"][-1] / medians["proportional"][-1], "")]
    method = (
        f"A table for 2 to {lengths[-1]} states, step size 1/4, until its mean squared error is under "
        f"0.001. Medians of seeds 1 to {len(counts)}. Priorities start at 1, with α = 1 and β = 0.\n"
        "The paper goes on to 16 states, and plots its results without printing them. "
        "There too the gap widens as the replay buffer grows."
    )
    return Result(figure, rows, method, digits=6)
