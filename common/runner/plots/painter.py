"""Draws a run's pictures, in this process or in a second one that imports matplotlib while the run trains."""

import importlib
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from common._messages import warn
from common.errors import ZooWarning

from ..process import claim_process, importing, usable_cores


class Painter:
    def __init__(self, second_process: bool = False) -> None:
        self._pictures: list[tuple] = []
        self._process = _start() if second_process and usable_cores() > 1 else None

    def add(self, plot: str, *arguments: Any) -> None:
        """`plot` names a function of this package as "module.function". It is done by the end of `finish`."""
        self._pictures.append((plot, *arguments))
        if self._process:
            with suppress(OSError):
                self._process.stdin.write(pickle.dumps(self._pictures[-1]))
                self._process.stdin.flush()

    def finish(self) -> None:
        """After any trouble in the second process, this one draws everything, and so reports the trouble."""
        pictures, self._pictures = self._pictures, []
        if self._process:
            self._process.communicate()
            if self._process.returncode == 0:
                pictures = []
            self._process = None
        for picture in pictures:
            self.draw(*picture)

    def draw(self, plot: str | Callable[..., Any], *arguments: Any) -> Any:
        """At once, and in this process. Gives the function's result, or None if it fails."""
        name = plot.rpartition(".")[2] if isinstance(plot, str) else plot.__name__
        try:
            if isinstance(plot, str):
                with importing():
                    module = importlib.import_module(f".{plot.partition('.')[0]}", __package__)
                return getattr(module, name)(*arguments)
            return plot(*arguments)
        except Exception as error:  # A failed picture must not end the run.
            warn(f"A picture could not be drawn ({name}): {error!r}. The model and the numbers are saved.")
            return None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()


def _start() -> Any:
    # With -P and the zoo's own path first, no package in the user's folder can stand in for `common`.
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as painter; painter.serve()"
    words = [sys.executable, "-P", "-c", code, str(Path(__file__).parents[3])]
    with suppress(OSError):
        return Popen(words, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)


def serve() -> None:
    """The second process. It ends with its input, so it never outlives the run."""
    claim_process()
    warnings.simplefilter("error", ZooWarning)
    with importing():
        from . import logged, rewards  # noqa: F401
    with suppress(EOFError):
        while True:
            Painter().draw(*pickle.load(sys.stdin.buffer))
    os._exit(0)  # The run is waiting, and there is nothing to tidy.
