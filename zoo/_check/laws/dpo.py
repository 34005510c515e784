"""DPO."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..recording import Recording, Scenario
from . import Broken, OtherAim, law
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
    r̂(chosen)), where r̂ = β Σ log(π / π_ref) over an answer's tokens, or by another falling function of it."""
    other = None
    for rows in _updates(run):
        rewards = {row.place: run.config.beta * (row.log_probs - row.reference).sum() for row in rows}
        margins = [rewards[row.place // 2 * 2] - rewards[row.place // 2 * 2 + 1] for row in rows]
        expected = [
            np.full(len(row.pulls), (-1) ** row.place / (1 + np.exp(margin)))
            for row, margin in zip(rows, margins, strict=True)
        ]
        try:
            expect_pulls([row.pulls for row in rows], expected, f"With β = {run.config.beta}")
        except Broken as broken:
            if not _follows_margins(rows, np.array(margins)):
                raise
            other = broken
    if other:
        raise OtherAim(f"It is another loss of the margin, as with label smoothing or IPO. {other}")


def _follows_margins(rows: list[Row], margins: np.ndarray) -> bool:
    """Any loss of a pair's margin pulls its answers apart while it is negative, and less as it grows."""
    pulls = np.array([(-1) ** row.place * row.pulls.mean() for row in rows])
    rounding, order = 1e-3 * abs(pulls).max(), margins.argsort()
    even = all(np.ptp(row.pulls) <= rounding for row in rows)
    rises, apart = np.diff(pulls[order]), np.diff(margins[order]) > 1e-5
    falling = (rises <= rounding).all() and (abs(rises[~apart]) <= rounding).all()
    return bool(even and falling and (pulls[margins <= 0] > 0).all() and pulls.any())


_BASE = BASE | {"updates": 8, "batch_size": 6, "pairs": 16, "candidates": 4, "held_out": 0.25, "dataset": ""}
SCENARIOS = [Scenario("pairs from a reward", _BASE, (learns, pairs, masks, preference, acts, learning_rate))]
