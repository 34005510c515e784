"""What a case is made of."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Arguments = dict[str, Any]


def call(function: Callable[..., Any], arguments: Arguments) -> Any:
    """By position, since a student may rename the parameters."""
    return function(*arguments.values())


@dataclass(frozen=True)
class Case:
    """One situation that an equation's docstring describes.

    `change` names the arguments that it needs of a recorded call, and gives new values for some. The case
    applies to each equation of its name that has those arguments. What `observe` gives must be the same for
    a student's function as for the original: for one that draws random numbers, in mean and mean square.
    """

    situation: str  # It follows "With".
    change: Callable[..., Arguments]
    observe: Callable[[Callable[..., Any], Arguments], Any] = call
    observed: str = "the result"

    @property
    def needs(self) -> list[str]:
        return list(inspect.signature(self.change).parameters)

    def applied_to(self, recorded: Arguments) -> Arguments | None:
        if not recorded.keys() >= set(self.needs):
            return None
        changes = self.change(*(recorded[name] for name in self.needs))
        return recorded | changes if recorded.keys() >= changes.keys() else None


def filled(like: Any, *values: float) -> Any:
    """An array or tensor of the same shape and type, in which the values repeat. For a number, the first."""
    if isinstance(like, bool | int | float | np.generic):
        return type(like)(values[0])
    return typed(like, np.resize(values, like.shape))


def by_step(like: np.ndarray, *values: float) -> np.ndarray:
    """As `filled`, with the values repeating along the first axis."""
    return typed(like, np.broadcast_to(np.resize(values, len(like)), like.shape[::-1]).T)


def typed(like: Any, values: Sequence[Any] | np.ndarray) -> Any:
    """The values as an array or tensor of the same type."""
    return np.array(values, like.dtype) if isinstance(like, np.ndarray) else like.new_tensor(np.array(values))


def gradient_of(name: str) -> Callable[[Callable[..., Any], Arguments], Any]:
    """Observes the gradient that reaches one argument."""

    def observe(function: Callable[..., Any], arguments: Arguments) -> Any:
        leaf = arguments[name].requires_grad_()
        result = call(function, arguments | {name: leaf.clone()})
        (result.sum() + 0 * leaf.sum()).backward()  # Where none flows, it is 0.
        return leaf.grad

    return observe
