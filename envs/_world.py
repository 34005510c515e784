"""The part of an environment that outlives an episode: a bandit's arms, or the clock of a changing maze."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

State = dict[str, Any]  # Plain numbers and arrays. It is replaced, and never changed in place.


class World:
    """A reset with a seed begins a new world, and a reset without one goes on in the same.

    The zoo gives every episode a seed, so it calls `keep`. It also stores `state` with the model and the
    checkpoint, and evaluates the model in that state.
    """

    def __init__(self, begin: Callable[[int], State], advance: Callable[[State], State]) -> None:
        """`begin` gives the first state for a seed, and `advance` the state after one more step."""
        self._begin, self._advance = begin, advance
        self._kept = self._frozen = False
        self.state = begin(int(np.random.default_rng().integers(2**63)))

    def keep(self, seed: int, state: State | None = None) -> None:
        """Begins a world that no reset replaces: in that state, or else from the seed."""
        self.state, self._kept = state or self._begin(seed), True

    def reset(self, seed: int | None) -> None:
        if seed is not None and not self._kept:
            self.state = self._begin(seed)

    def step(self) -> None:
        if not self._frozen:
            self.state = self._advance(self.state)

    @contextmanager
    def frozen(self, state: State | None) -> Iterator[None]:
        """In the block, the world stays in that state, by default its own."""
        before = self.state, self._frozen
        self.state, self._frozen = state or self.state, True
        try:
            yield
        finally:
            self.state, self._frozen = before


def world_of(env: Any) -> World | None:
    world = getattr(env.unwrapped, "_world", None)
    return world if isinstance(world, World) else None
