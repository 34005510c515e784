"""Numbers and arrays that remember how they were computed.

An algorithm's own code computes with them as with any others, and gets the same results to the last bit.
What it then writes into its table can be read back as an equation.
"""

import operator
from collections.abc import Callable
from typing import Any, Self

import numpy as np

_OPERATORS = {"+": operator.add, "−": operator.sub, "×": operator.mul, "/": operator.truediv}
_BINDING = {"+": 1, "−": 1, "×": 2, "/": 2}
_MOST_TERMS = 11  # Beyond these, the longer side of an operation is shown as its value.
Place = tuple[int, ...]  # An index of an array.


class Number(np.float64):
    __array_priority__ = 10  # An array leaves an operation with it to this class.
    symbol = ""
    parts: tuple[str, Any, Any] | None = None  # The operator and its two sides.
    terms = 1

    @classmethod
    def named(cls, value: Any, symbol: str) -> Self:
        number = cls(value)
        number.symbol = symbol
        return number


class Dial(Number):
    """A hyperparameter that can be turned while a loop holds it in a variable."""

    now: float

    @classmethod
    def named(cls, value: Any, symbol: str) -> Self:
        dial = super().named(value, symbol)
        dial.now = value
        return dial

    def __float__(self) -> float:
        return float(self.now)

    def __bool__(self) -> bool:
        return bool(self.now)


class Numbers(np.ndarray):
    parts: tuple[str, Any, Any] | None = None
    terms = 1
    symbol_at: Callable[[Place], str] | None = None
    # For an expected value: the probability of each outcome of an entry, and where `of` has its number.
    outcomes_at: Callable[[Place], list[tuple[float, Place]]] | None = None
    of: Any = None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            for array in options["out"]:
                _forget_calculation(array)
            options["out"] = tuple(map(plain, options["out"]))
        return getattr(ufunc, method)(*map(plain, inputs), **options)

    def __setitem__(self, index: Any, value: Any) -> None:
        _forget_calculation(self)
        super().__setitem__(index, value)


def _forget_calculation(array: Any) -> None:
    """An array that is changed in place is no longer the result of it."""
    if isinstance(array, Numbers):
        array.parts, array.outcomes_at, array.terms = None, None, 1


def plain(value: Any) -> Any:
    if isinstance(value, Number):
        return np.float64(float(value))
    return np.asarray(value) if isinstance(value, Numbers) else value


def combined(sign: str, left: Any, right: Any) -> Any:
    value = _OPERATORS[sign](plain(left), plain(right))
    if getattr(value, "dtype", None) != np.float64:
        return value
    result = value.view(Numbers) if value.ndim else Number(value)
    sides = [_as_it_is_now(left), _as_it_is_now(right)]
    while sum(terms := [getattr(side, "terms", 1) for side in sides]) > _MOST_TERMS:
        longer = int(terms[1] > terms[0])
        sides[longer] = plain(sides[longer])
    result.parts, result.terms = (sign, *sides), sum(terms)
    return result


def _as_it_is_now(value: Any) -> Any:
    if isinstance(value, Dial):
        return Number.named(value.now, value.symbol)
    return value.snapshot() if hasattr(value, "snapshot") else value


def spelled(value: Any, place: Place, symbols: bool, binding: int = 0) -> str:
    """The calculation behind a number, or behind one place of an array. `binding` is its surroundings'."""
    is_array = np.ndim(value) > 0
    if is_array and np.ndim(value) != len(place):  # It was broadcast.
        place = place[-np.ndim(value) :]
    if is_array:
        place = tuple(index if size > 1 else 0 for index, size in zip(place, np.shape(value), strict=True))
    if outcomes_at := getattr(value, "outcomes_at", None):
        terms = [f"{written(p)} × {spelled(value.of, at, symbols, 2)}" for p, at in outcomes_at(place)]
        return f"({' + '.join(terms)})" if binding > 1 else " + ".join(terms)
    if parts := getattr(value, "parts", None):
        sign, left, right = parts
        own = _BINDING[sign]
        text = f"{spelled(left, place, symbols, own)} {sign} {spelled(right, place, symbols, own + 1)}"
        return f"({text})" if own < binding else text
    symbol_at = getattr(value, "symbol_at", None)
    if symbols and (symbol := symbol_at(place) if symbol_at else getattr(value, "symbol", "")):
        return symbol
    number = float(np.asarray(value)[place] if is_array else value)
    return f"({written(number)})" if number < 0 and binding > 1 else written(number)


def written(number: float) -> str:
    return f"{number:z.4g}".replace("-", "−")


def _add_operators() -> None:
    for sign, function in _OPERATORS.items():
        for kind in (Number, Numbers):
            setattr(
                kind, f"__{function.__name__}__", lambda self, other, sign=sign: combined(sign, self, other)
            )
            setattr(
                kind, f"__r{function.__name__}__", lambda self, other, sign=sign: combined(sign, other, self)
            )
    for test in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
        setattr(Dial, f"__{test.__name__}__", lambda self, other, test=test: test(plain(self), plain(other)))


_add_operators()
