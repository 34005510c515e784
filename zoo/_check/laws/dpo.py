"""DPO."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..recording import Recording, Scenario
from . import Broken, law
from ._language import BASE, Row, acts, expect_masked, expect_pulls, learning_calls, rows_of
from ._networks import learning_rate, learns


def _updates(run: Recording) -> Iterator[list[Row]]:
    """The rows of each update. Pair k's chosen answer has the place 2k, and its rejected one 2k + 1."""
    texts = [(pair.prompt, text) for pair in run.given.training for text in (pair.chosen, pair.rejected)]
    rows: dict[int, list[Row]] = defaultdict(list)
    for call in learning_calls(run):
        rows[call.tick] += rows_of(run, call, texts, "the training pairs' answers with its prompt")
    yield from rows.values()


@law("pairs")
def pairs(run: Recording) -> None:
    """An update learns from both answers of `batch_size` training pairs, and never from a held-out one."""
    for rows in _updates(run):
        chosen, rejected = (
            sorted(row.place // 2 for row in rows if row.place % 2 == side) for side in (0, 1)
        )
        if chosen != rejected or len(chosen) != run.config.batch_size:
            raise Broken(
                f"An update has the chosen answers of pairs {chosen}, and the rejected of {rejected}."
            )


@law("masks")
def masks(run: Recording) -> None:
    """Only the tokens of an answer get a gradient: not its prompt, and not the padding after it."""
    for rows in _updates(run):
        expect_masked(rows)


@law("preference")
def preference(run: Recording) -> None:
    """Each token of the chosen answer is pulled up, and each of the rejected one down, by σ(r̂(rejected) −
    r̂(chosen)), where r̂ = β Σ log(π / π_ref) over an answer's tokens."""
    for rows in _updates(run):
        rewards = {row.place: run.config.beta * (row.log_probs - row.reference).sum() for row in rows}
        expected = []
        for row in rows:
            chosen = row.place // 2 * 2
            pull = (-1) ** row.place / (1 + np.exp(rewards[chosen] - rewards[chosen + 1]))
            expected.append(np.full(len(row.pulls), pull))
        expect_pulls([row.pulls for row in rows], expected, f"With β = {run.config.beta}")


_BASE = BASE | {"updates": 8, "batch_size": 6, "pairs": 16, "candidates": 4, "held_out": 0.25, "dataset": ""}
SCENARIOS = [Scenario("pairs from a reward", _BASE, (learns, pairs, masks, preference, acts, learning_rate))]
