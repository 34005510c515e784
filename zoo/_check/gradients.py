"""Notices an optimizer step that still carries the gradient of an earlier one."""

import sys
from typing import Any


class GradientWatch:
    """Looks at the first weights of each of the agent's networks whenever a gradient reaches them."""

    def __init__(self, agent: Any) -> None:
        self.stale: set[str] = set()
        self.networks, self.has_seen = 0, False  # Whether any gradient has come.
        if torch := sys.modules.get("torch"):
            for name, network in vars(agent).items():
                if isinstance(network, torch.nn.Module):
                    weights = next((each for each in network.parameters() if each.requires_grad), None)
                    if weights is not None:
                        self._watch(name, weights)

    def _watch(self, name: str, weights: Any) -> None:
        seen, carried, self.networks = weights.detach().clone(), False, self.networks + 1

        def before_gradient_is_added(_: Any) -> None:
            nonlocal seen, carried
            stepped, self.has_seen = not seen.equal(weights), True
            if stepped and carried:
                self.stale.add(name)
            # A leftover is harmless if cleared before the next step, as a critic's after the actor's turn.
            carried = (stepped or carried) and weights.grad is not None and bool(weights.grad.any())
            seen = weights.detach().clone()

        weights.register_hook(before_gradient_is_added)
