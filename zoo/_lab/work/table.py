"""An agent's table that names the entries which are read, and tells of each write."""

import inspect
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from .arithmetic import Number, Numbers, Place, combined, plain


class Write(NamedTuple):
    place: Place  # Of the entry, or of the one that changed most.
    entry: str  # Its name.
    value: Any  # What was written, with its calculation. An array if it was the whole table.
    result: float
    changed: list[Place]
    line: tuple[str, int]  # The file and the line of the statement.
    whole: bool


class Table(Numbers):
    """Its rows and slices are tables too, which know their place in the whole."""

    root: np.ndarray
    name_of: Callable[[Place], str]  # A place without its last index stands for a whole row.
    on_write: Callable[[Write], None]

    @classmethod
    def watching(
        cls, array: np.ndarray, name_of: Callable[[Place], str], on_write: Callable[[Write], None]
    ) -> "Table":
        table = array.view(cls)
        table.root, table.name_of, table.on_write = array, name_of, on_write
        return table

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Table):
            vars(self).update(vars(source))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if isinstance(found, np.ndarray):
            return found if self._place_of(found) else np.asarray(found)
        place = self._place_of(self._view(index))
        return Number.named(found, self.name_of(place)) if place else found

    def __setitem__(self, index: Any, value: Any) -> None:
        self._write(index, value)

    def __iadd__(self, change: Any) -> "Table":  # type: ignore[misc]
        self._write(..., combined("+", self, change))
        return self

    def __isub__(self, change: Any) -> "Table":  # type: ignore[misc, override]
        self._write(..., combined("−", self, change))
        return self

    def max(self, *arguments: Any, **options: Any) -> Any:
        largest, place = np.asarray(self).max(*arguments, **options), self._place_of(self)
        if place and np.ndim(largest) == 0 and self.strides == self.root.strides[-1:]:
            return Number.named(largest, f"max {self.name_of(place[:-1])}")
        return largest

    def snapshot(self) -> Numbers:
        copy = np.array(self).view(Numbers)
        copy.symbol_at = self.name_of if self.shape == self.root.shape else None
        return copy

    def _write(self, index: Any, value: Any) -> None:
        before = self.root.copy()
        np.asarray(self)[index] = plain(value)
        if self._place_of(self) is None:  # This is a copy.
            return
        change = abs(self.root - before)
        changed = [tuple(place) for place in np.argwhere(change).tolist()]
        single = np.ndim(np.asarray(self)[index]) == 0
        place = self._place_of(self._view(index)) if single else None
        place = place or tuple(map(int, np.unravel_index(change.argmax(), change.shape)))
        whole = np.shape(value) == self.root.shape
        shown = value if single or whole else self.root[place]
        self.on_write(
            Write(place, self.name_of(place), shown, float(self.root[place]), changed, _caller(), whole)
        )

    def _view(self, index: Any) -> np.ndarray:
        """One entry as an array, which still has an address."""
        return np.asarray(self)[(*(index if isinstance(index, tuple) else [index]), None)]

    def _place_of(self, part: np.ndarray) -> Place | None:
        """Of the part's first entry. None if it is no part of the table."""
        offset = (part.ctypes.data - self.root.ctypes.data) // self.root.itemsize
        inside = 0 <= offset < self.root.size
        return tuple(map(int, np.unravel_index(offset, self.root.shape))) if inside else None


def _caller() -> tuple[str, int]:
    frame: FrameType | Any = inspect.currentframe()
    while frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
