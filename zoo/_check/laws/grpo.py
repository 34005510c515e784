"""GRPO."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..probe import Step
from ..recording import Call, Recording, Scenario
from . import Broken, law
from ._language import BASE, Row, acts, expect_masked, expect_pulls, learning_calls, log_probs_at, rows_of
from ._networks import learning_rate, learns


def _updates(run: Recording) -> Iterator[tuple[Call, list[Step], list[Row]]]:
    size = run.config.prompts * run.config.group_size
    for call in learning_calls(run):
        steps = run.steps[max(0, call.clock - size) : call.clock]
        texts = [(step.state, step.action) for step in steps]
        yield call, steps, rows_of(run, call, texts, "the latest rollout's completions with its prompt")


def _expect_update(run: Recording, what: str) -> None:
    config = run.config
    for call, steps, rows in _updates(run):
        old, expected = log_probs_at(run, steps[0].moment, call), []
        for row, before in zip(rows, old, strict=True):
            step = steps[row.place]
            group = np.array([other.reward for other in steps if other.state == step.state])
            advantage = (step.reward - group.mean()) / (
                group.std(ddof=1) + 1e-4 if config.scale_rewards else 1
            )
            ratio = np.exp(row.log_probs - before[row.span])
            clipped = np.sign(advantage) * (ratio - 1) > config.clip
            pulls = advantage * ratio * ~clipped + config.beta * np.expm1(row.reference - row.log_probs)
            expected.append(pulls / (len(pulls) if config.divide_by == "length" else config.max_tokens))
        expect_pulls([row.pulls for row in rows], expected, what)


@law("groups")
def groups(run: Recording) -> None:
    """Each prompt gets `group_size` sampled completions, and each is learned from once in each epoch."""
    config = run.config
    if (sizes := set(Counter(step.state for step in run.steps).values())) != {config.group_size}:
        raise Broken(
            f"A prompt gets {min(sizes - {config.group_size})} completions, not {config.group_size}."
        )
    if len({(step.state, step.action) for step in run.steps}) * config.group_size == len(run.steps):
        raise Broken("The completions of a prompt are always the same, so they are not sampled.")
    if (rows := sum(len(rows) for *_, rows in _updates(run))) != config.epochs * len(run.steps):
        raise Broken(f"{len(run.steps)} completions give {rows} rows in {config.epochs} epochs.")


@law("masks")
def masks(run: Recording) -> None:
    """Only the tokens of a completion get a gradient: not its prompt, and not the padding after it."""
    for *_, rows in _updates(run):
        expect_masked(rows)


@law("advantage")
def advantage(run: Recording) -> None:
    """Each token of a completion is pulled up by its reward minus its group's mean, divided by the group's
    standard deviation if `scale_rewards` is on, and by what `divide_by` says."""
    _expect_update(run, "With β = 0 and π = π_old")


@law("clipping")
def clipping(run: Recording) -> None:
    """A token is pulled by ρA, and not at all once ρ has moved by more than `clip` in the direction of A."""
    _expect_update(run, "In several epochs, with β = 0")


@law("KL penalty")
def kl_penalty(run: Recording) -> None:
    """The penalty pulls each token by β (π_ref / π − 1), where π_ref is the model without LoRA."""
    _expect_update(run, f"With β = {run.config.beta}")


_BASE = BASE | {"steps": 96, "prompts": 4, "group_size": 4, "batch_size": 16, "epochs": 1, "clip": 0.1}
_BASE |= {"scale_rewards": True, "divide_by": "length"}
_PLAIN = {"scale_rewards": False, "divide_by": "max_tokens", "beta": 0.0}
SCENARIOS = [
    Scenario(
        "one step for each rollout",
        _BASE | {"beta": 0.0},
        (learns, groups, masks, advantage, acts, learning_rate),
    ),
    Scenario("no normalisation", _BASE | _PLAIN, (advantage,)),
    Scenario("several epochs", _BASE | {"beta": 0.0, "epochs": 3, "batch_size": 8}, (groups, clipping)),
    Scenario("a KL penalty", _BASE, (masks, kl_penalty)),
]
