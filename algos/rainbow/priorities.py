"""Prioritised replay (Schaul et al. 2016): P(i) = pᵢ / Σ p, drawn in logarithmic time."""

from typing import Any

import numpy as np


def priority(error: Any, alpha: float) -> Any:
    """Takes errors δ, and gives p = (|δ| + ε)^α. With ε = 10⁻⁶, one whose error is 0 can still be drawn."""
    return (np.abs(error) + 1e-6) ** alpha


def importance_weights(probs: np.ndarray, beta: float) -> np.ndarray:
    """Takes each P(i) of a batch. Gives w = (N·P(i))^−β, divided by the batch's largest. N cancels."""
    return (probs / probs.min()) ** -beta


class SumTree:
    """Node 1 is the root, and node n holds the sum of nodes 2n and 2n + 1. The leaves are the priorities."""

    def __init__(self, capacity: int) -> None:
        self.depth = (capacity - 1).bit_length()
        self.sums = np.zeros(2 * 2**self.depth)

    def set(self, places: Any, priorities: Any) -> None:
        """Takes one place or an array of them. Sets their priorities, and renews the sums above them."""
        nodes = places + 2**self.depth
        self.sums[nodes] = priorities
        for _ in range(self.depth):
            nodes = nodes // 2
            self.sums[nodes] = self.sums[2 * nodes] + self.sums[2 * nodes + 1]

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Gives `count` places and their probabilities. One is drawn from each equal part of the total."""
        rest = (np.arange(count) + rng.random(count)) / count * self.sums[1]
        nodes = np.ones(count, int)
        for _ in range(self.depth):
            left, right = self.sums[2 * nodes], self.sums[2 * nodes + 1]
            go_right = (rest >= left) & (right > 0)  # Rounding must not lead to an empty place.
            rest = np.where(go_right, rest - left, rest)
            nodes = np.where(go_right, 2 * nodes + 1, 2 * nodes)
        return nodes - 2**self.depth, self.sums[nodes] / self.sums[1]

    def state_dict(self) -> dict[str, np.ndarray]:
        """Gives what a checkpoint stores."""
        return {"sums": self.sums}

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        """Takes what `state_dict` gave."""
        self.sums = state["sums"]
