"""What the laws of language models share. They read the loss's gradient on each token's log-probability."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from common.runner import language_model_of

from ..recording import Call, Recording
from . import Broken, law
from ._networks import network, output, updates

BASE = {"model": "tiny", "max_tokens": 3, "lora_rank": 2, "lr": 0.03, "lr_decay": 0.7, "beta": 0.7}
BASE |= {"one_line": False, "chat": False}


class Row(NamedTuple):
    """A prompt and its completion in one update. The arrays have a number for each completion token."""

    place: int  # Among the texts that were asked for.
    pulls: np.ndarray  # −∂loss/∂log π
    outside: np.ndarray  # The same, for the tokens of the prompt and of the padding.
    log_probs: np.ndarray
    reference: np.ndarray
    span: slice


def learning_calls(run: Recording) -> list[Call]:
    return updates(run, network(run, 0))


def rows_of(run: Recording, call: Call, texts: Sequence[tuple[str, str]], kind: str) -> list[Row]:
    """`texts` are the prompts and completions that the call may learn from, and `kind` says what they are."""
    policy, tokens = language_model_of(run.agent), call.inputs[0]
    known = policy.encode(*zip(*texts, strict=True))
    places = {np.trim_zeros(row.numpy(), "b").tobytes(): place for place, row in enumerate(known.tokens)}
    pulls, reference, rows = -call.gradients[0].numpy(), policy.reference(tokens).numpy(), []
    for number, row in enumerate(tokens.numpy()):
        place = places.get(np.trim_zeros(row, "b").tobytes())
        if place is None:
            shown = policy.tokenizer.decode(row, skip_special_tokens=True)
            raise Broken(f"It learns from the text {shown!r}, which is none of {kind}.")
        span = slice(int(known.prompt_lengths[place]), int(known.lengths[place]))
        log_probs = call.outputs[0][number].numpy()
        outside = np.delete(pulls[number], span)[1:]  # The first token has no probability.
        rows.append(Row(place, pulls[number, span], outside, log_probs[span], reference[number, span], span))
    return rows


def expect_masked(rows: Sequence[Row]) -> None:
    for row in rows:
        if (where := np.flatnonzero(abs(row.outside) > 1e-9)).size:
            part = "its prompt" if where[0] < row.span.start - 1 else "the padding after a completion"
            raise Broken(f"A gradient reaches a token of {part}.")


def expect_pulls(found: Any, expected: Any, what: str) -> None:
    """They may differ by one positive factor, since a sum and a mean lead to the same policy."""
    found, expected = np.hstack(found), np.hstack(expected)
    largest = abs(expected).max()
    factor = (
        np.median(found[big] / expected[big]) if (big := abs(expected) > 0.1 * largest + 1e-6).any() else 1
    )
    if not factor > 0:
        raise Broken(f"{what}: the update goes the other way, or nowhere.")
    errors = abs(found / factor - expected)
    if (wrong := errors > 0.02 * abs(expected) + 1e-3 * largest + 1e-5).any():
        worst = errors.argmax()
        raise Broken(
            f"{what}: one token's log π should be pulled by {expected[worst]:.3g}, and is pulled by "
            f"{found[worst] / factor:.3g}. This is wrong for {wrong.sum()} of {len(wrong)} tokens."
        )


@law("policy")
def acts(run: Recording) -> None:
    """`act` gives the completion that takes the likeliest token at each step."""
    agent = run.agent_at(run.last)
    for prompt in ("a?", "b?", "ab", "?ba", "bb?", "a?b?", "aaab", "??"):
        if (found := agent.act(prompt)) != (best := language_model_of(agent).greedy([prompt])[0]):
            raise Broken(f"The likeliest completion of {prompt!r} is {best!r}, and act gives {found!r}.")


def log_probs_at(run: Recording, moment: Any, call: Call) -> np.ndarray:
    return output(run, moment, call.network, call.inputs[0]).numpy()
