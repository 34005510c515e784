"""Derives all randomness from a run's seed."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np


class Stream(IntEnum):
    """What a seed is for. The numbers decide every seeded result, so they never change."""

    TRAINING = 0
    INTERIM = 1  # Evaluations during training.
    FINAL = 2
    AGENT = 3
    CONSTRUCTION = 4
    BASELINE = 5  # Random play, for comparison.
    DATA = 6  # Recorded episodes.


_STREAMS = 8
_PER_STREAM = 2**31 // _STREAMS  # Some simulators take only a signed 32-bit seed.


def derive(seed: int, stream: Stream) -> int:
    """The stream's first seed. Its remainder names the stream, so no two streams ever share a seed."""
    start = int(np.random.SeedSequence([seed, stream]).generate_state(1)[0])
    return start % _PER_STREAM * _STREAMS + stream


def advance(first: int, count: int) -> int:
    """The seed that comes `count` after `first` in its stream."""
    return (first + count * _STREAMS) % (_PER_STREAM * _STREAMS)


def global_state() -> dict[str, Any]:
    """The state of the generators that code can use without being handed one."""
    state: dict[str, Any] = {"random": random.getstate(), "numpy": np.random.get_state()}
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state().numpy()
        state |= {name: getattr(torch, name).get_rng_state().numpy() for name in _accelerators(torch)}
    return state


def set_global_state(state: dict[str, Any]) -> None:
    random.setstate(state["random"])
    np.random.set_state(state["numpy"])
    if (torch := sys.modules.get("torch")) and "torch" in state:
        torch.set_rng_state(torch.tensor(state["torch"]))
        for name in state.keys() & _accelerators(torch):
            getattr(torch, name).set_rng_state(torch.tensor(state[name]))


def _accelerators(torch: Any) -> list[str]:
    """Each has a generator of its own, which `torch.manual_seed` seeds too."""
    return ["cuda"] * torch.cuda.is_initialized() + ["mps"] * torch.mps.is_available()


@contextmanager
def seeded_globals(seed: int, stream: Stream) -> Iterator[None]:
    """Seeds those generators for the block, and gives the caller's own back afterwards."""
    before = global_state()
    derived = derive(seed, stream)
    random.seed(derived)
    np.random.seed(derived)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(derived)
    try:
        yield
    finally:
        set_global_state(before)
