"""Linear Sarsa(λ). On one-hot features the weights are a table, and with λ = 0 the laws are SARSA's."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..probe import N_ACTIONS, STATE_SIZE, Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import FALLING_EPSILON, ROUNDING, expect_greedy, with_masks
from ._tables import acts_greedily, explores, tables
from .temporal_difference import BASE, STEADY, changes, one_entry, step_size, target


def next_value(run: Recording, step: Step) -> float:
    """Q(s′, a′) before the step's update, or 0 in a terminal state."""
    return tables(run, step.moment)[0, step.next_state, step.following.action] if step.following else 0.0


def known_changes(run: Recording) -> Iterator[tuple[Step, np.ndarray, np.ndarray]]:
    """Not those at a truncation, where the next action is never played."""
    for step, (before,), (change,) in changes(run):
        if step.following or step.terminated:
            yield step, before, change


def expect_change(step: Step, change: np.ndarray, exact: np.ndarray) -> None:
    state, action = divmod(int(abs(change - exact).argmax()), N_ACTIONS)
    if not abs(change - exact).max() <= ROUNDING:
        raise Broken(
            f"Step {len(step.so_far())} of an episode changes Q({state}, {action}) by "
            f"{change[state, action]:.3f}, and should change it by {exact[state, action]:.3f}."
        )


@law("trace")
def trace(run: Recording) -> None:
    """Every value moves by α·δ·z. The trace z is 0 at an episode's start and fades by γ·λ at each step. The
    played pair's trace then grows by 1 (accumulating), or is set to 1 (replacing)."""
    config = run.config
    for step, before, change in known_changes(run):
        traces = np.zeros(before.shape)
        for each in step.so_far():
            traces *= config.gamma * config.trace_lambda
            traces[each.state, each.action] *= config.trace == "accumulating"
            traces[each.state, each.action] += 1
        error = step.reward + config.gamma * next_value(run, step) - before[step.state, step.action]
        expect_change(step, change, config.lr * error * traces)


@law("online λ-return")
def online_lambda_return(run: Recording) -> None:
    """With true online traces, the values after a step are those from doing all the episode's updates again,
    each towards its λ-return up to that step."""
    config, lam = run.config, run.config.trace_lambda
    for step, before, change in known_changes(run):
        episode, following, returns = step.so_far(), next_value(run, step), []
        for each in reversed(episode):
            following = each.reward + config.gamma * ((1 - lam) * next_value(run, each) + lam * following)
            returns.append(following)
        table = tables(run, episode[0].moment)[0].copy()
        for each, goal in zip(episode, reversed(returns), strict=True):
            table[each.state, each.action] += config.lr * (goal - table[each.state, each.action])
        expect_change(step, change, table - before)


def values_at(run: Recording, step: Step, observations: np.ndarray) -> np.ndarray:
    agent = run.agent_at(step.moment)
    return np.array([agent.action_values(run.state(each)) for each in observations])


@law("tile coding")
def tile_coding(run: Recording) -> None:
    """With λ = 0, an update moves Q(s, a) by `lr` times the TD error, however many tilings there are. A state
    half a tile away gets about half of that change. One more than a tile away gets none, and nor does another
    action."""
    for step, after in pairwise(run.steps):
        if not step.following:
            continue
        away = np.diag(np.where(step.state < 1, 1.0, -1.0))  # The probe is three tiles of width 1 across.
        points = np.vstack([step.next_state, step.state, step.state + 0.5 * away, step.state + 1.1 * away])
        before = values_at(run, step, points)
        change = (values_at(run, after, points) - before)[1:]
        error = step.reward + run.config.gamma * before[0, step.following.action] - before[1, step.action]
        if abs(error) < 100 * ROUNDING:
            continue
        shares = change[:, step.action] / (run.config.lr * error)
        exact = np.repeat([1, 0.5, 0], [1, STATE_SIZE, STATE_SIZE])
        if (wrong := abs(shares - exact) > np.where(exact == 0.5, 0.2, ROUNDING)).any():
            place = {1: "The state itself", 0.5: "A state half a tile away", 0: "A distant state"}
            raise Broken(f"{place[exact[wrong][0]]} moves by {shares[wrong][0]:.2f} times lr·δ.")
        if np.delete(change, step.action, axis=1).any():
            raise Broken(f"Playing action {step.action} changed the value of another action.")
    states = np.array([step.state for step in run.steps[:20]])
    values = values_at(run, run.steps[-1], states)
    expect_greedy(run.agent, [run.state(each) for each in states], values)


_TRACES = STEADY | {"steps": 300, "trace_lambda": 0.7, "lr_decay": 0.0}
_TILES = _TRACES | {"steps": 150, "trace_lambda": 0.0, "bins": 3, "tilings": 8}
SCENARIOS = [
    Scenario("λ = 0", STEADY | {"trace_lambda": 0.0}, (one_entry, target, step_size)),
    Scenario("true online traces", _TRACES | {"trace": "true_online"}, (online_lambda_return,)),
    Scenario("accumulating traces", _TRACES | {"trace": "accumulating"}, (trace,)),
    Scenario("replacing traces", _TRACES | {"trace": "replacing"}, (trace,)),
    Scenario("continuous observations", _TILES, (tile_coding,), vectors=True),
    Scenario("a falling ε", BASE | FALLING_EPSILON, (explores, acts_greedily)),
]
SCENARIOS.append(with_masks(SCENARIOS[1], online_lambda_return))
