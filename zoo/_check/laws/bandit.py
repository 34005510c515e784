"""Bandits. Each state is one. The first table in `MODEL` has the estimates, and the last the preferences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from common.masks import masked

from ..probe import N_ACTIONS, N_STATES, Step
from ..recording import Recording, Scenario
from . import Broken, law
from ._shared import (
    FALLING_EPSILON,
    ROUNDING,
    ask,
    expect_epsilon_greedy,
    expect_greedy,
    expect_probabilities,
    with_masks,
)
from ._tables import tables
from .temporal_difference import changes


def pulls(run: Recording) -> Iterator[tuple[Step, np.ndarray, np.ndarray]]:
    """Each step, with its state's estimates and its counts of earlier pulls."""
    counts = np.zeros((N_STATES, N_ACTIONS))
    for step in run.steps:
        yield step, tables(run, step.moment)[0, step.state], counts[step.state].copy()
        counts[step.state] *= 1 - run.config.forgetting
        counts[step.state, step.action] += 1


def policy(run: Recording, step: Step) -> np.ndarray:
    weights = np.exp(masked(tables(run, step.moment)[-1, step.state], run.mask(step.state)))
    return weights / weights.sum()


def expect_drawn(steps: list[Step], probabilities: Any) -> None:
    """Compares how likely the pulled arms were with what chance allows."""
    p = np.asarray(probabilities)
    found, mean = p[np.arange(len(p)), [step.action for step in steps]], (p**2).sum(1)
    if abs((found - mean).sum()) > 4.5 * ((p**3).sum(1) - mean**2).sum() ** 0.5:
        raise Broken(
            f"The pulled arms had a mean probability of {found.mean():.2f}, and not {mean.mean():.2f}."
        )


@law("estimate")
def estimate(run: Recording) -> None:
    """A pull changes one estimate, by α·(R − Q). α is `lr`, or else 1/N, where N counts the arm's pulls. With
    `forgetting`, each pull shrinks the earlier counts of all arms."""
    for (step, q, counts), (_, _, change) in zip(pulls(run), changes(run), strict=False):
        size = run.config.lr or 1 / (counts[step.action] * (1 - run.config.forgetting) + 1)
        exact = np.zeros(change[0].shape)
        exact[step.state, step.action] = size * (step.reward - q[step.action])
        if not np.allclose(change[0], exact, atol=ROUNDING):
            raise Broken(
                f"An estimate of {q[step.action]:.3f} and the reward {step.reward:.3f}, with α = {size:.3f}, "
                f"change the table by {change[0].sum():.3f}, and not by {exact.sum():.3f} in the pulled arm."
            )


@law("exploration")
def explores(run: Recording) -> None:
    """ε-greedy: an arm is random with probability ε, and greedy otherwise."""
    expect_epsilon_greedy([step.action for step in run.steps], [q for _, q, _ in pulls(run)])


@law("greedy policy")
def acts_greedily(run: Recording) -> None:
    """`act` gives the arm with the highest estimate, or the gradient bandit's most likely arm."""
    for step in run.steps[-1 :: -len(run.steps) // 5]:
        agent, (q, *_, preferences) = run.agent_at(step.moment), tables(run, step.moment)
        if run.config.strategy != "gradient":
            expect_greedy(agent, range(N_STATES), q)
            continue
        expect_probabilities(agent, step.state, step.action, policy(run, step)[step.action])
        arm, value = agent.act(step.state), ask(agent, "value", step.state)
        if arm != preferences[step.state].argmax():
            raise Broken(f"The preferences are {preferences[step.state].round(3)}, and act gives arm {arm}.")
        if value is not None and not q[step.state].min() <= value <= q[step.state].max():
            raise Broken(f"The estimates are {q[step.state].round(3)}, and value gives {value:.3f}.")


@law("upper confidence bound")
def upper_confidence_bound(run: Recording) -> None:
    """UCB pulls an untried arm, or else the one with the highest Q + c·√(ln t / N)."""
    for step, q, counts in pulls(run):
        with np.errstate(all="ignore"):  # t may count this pull or not.
            bounds = q + run.config.ucb_weight * np.sqrt(np.log(counts.sum() + np.c_[[0, 1]]) / counts)
        bounds = masked(np.where(counts > 0, bounds, np.inf), run.mask(step.state))
        if (bounds[:, step.action] < bounds.max(1) - ROUNDING).all():
            raise Broken(f"The bounds are {bounds[1].round(3)}, and arm {step.action} is pulled.")


@law("Thompson sampling")
def thompson(run: Recording) -> None:
    """Once all arms are tried, each is pulled with the probability that it is best, if its mean is
    N(Q, σ²/N)."""
    noise, steps, probabilities = np.random.default_rng(0).normal(size=(1000, N_ACTIONS)), [], []
    for step, q, counts in pulls(run):
        if counts.all():
            best = (q + run.config.reward_std * noise / np.sqrt(counts)).argmax(1)
            steps.append(step)
            probabilities.append(np.bincount(best, minlength=N_ACTIONS) / len(noise))
    if len(steps) < len(run.steps) / 2:
        raise Broken(f"At {len(run.steps) - len(steps)} of {len(run.steps)} pulls, an arm was still untried.")
    expect_drawn(steps, probabilities)


@law("preferences")
def preferences(run: Recording) -> None:
    """The gradient bandit draws from π = softmax(H), and H(a) moves by α·(R − R̄)·(1[a = A] − π(a)). R̄ is the
    mean reward so far, or 0 without the baseline."""
    expect_drawn(run.steps, [policy(run, step) for step in run.steps])
    rewards: list[list[float]] = [[] for _ in range(N_STATES)]
    for step, _, change in changes(run):
        seen = rewards[step.state]
        seen.append(step.reward)
        means = np.array([np.mean(seen), np.mean(seen[:-1] or seen), np.mean(seen[:-1] or 0)])
        gradient = np.eye(N_ACTIONS)[step.action] - policy(run, step)
        exact = run.config.lr * np.outer(step.reward - means * run.config.baseline, gradient)
        if not (abs(change[-1, step.state] - exact).max(1) <= ROUNDING).any():
            raise Broken(f"H moves by {change[-1, step.state].round(3)}, and not by {exact[0].round(3)}.")


_BASE = {"steps": 600, "strategy": "epsilon_greedy", "lr": None, "forgetting": 0.0, "initial_value": 0.5}
_UCB = _BASE | {"steps": 300, "strategy": "ucb", "ucb_weight": 0.7}
_GRADIENT = _BASE | {"strategy": "gradient", "lr": 0.6, "baseline": True}
SCENARIOS = [
    Scenario("a falling ε", _BASE | FALLING_EPSILON, (estimate, explores, acts_greedily)),
    Scenario("UCB", _UCB | {"lr": 0.3}, (estimate, upper_confidence_bound)),
    Scenario("UCB that forgets", _UCB | {"forgetting": 0.1}, (estimate, upper_confidence_bound)),
    Scenario("Thompson sampling", _BASE | {"strategy": "thompson", "reward_std": 0.4}, (thompson,)),
    Scenario("the gradient bandit", _GRADIENT, (preferences, acts_greedily)),
    Scenario("no baseline", _GRADIENT | {"steps": 200, "baseline": False}, (preferences,)),
]
SCENARIOS.append(with_masks(SCENARIOS[4], preferences))
