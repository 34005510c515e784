"""A process that does small things for the pages, so that no crash or endless loop can stop the server."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from common.errors import RunError

from .._sweep.process import RunProcess
from .work import answer

_EXIT_SECONDS = 2  # For an idle process to end by itself.


class Helper:
    def __init__(self) -> None:
        self._process, self._thread = RunProcess(), ThreadPoolExecutor(1)
        self._closed = False

    def begin(self, task: Callable[..., Any], *arguments: Any, seconds: float = 60) -> Future:
        return self._thread.submit(self._call, task, arguments, seconds)

    async def ask(self, task: Callable[..., Any], *arguments: Any, seconds: float = 60) -> Any:
        """`task(*arguments)`. Whatever goes wrong is a `RunError` with a message for the page."""
        return await asyncio.wrap_future(self.begin(task, *arguments, seconds=seconds))

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(cancel_futures=True)
        self._process.end(_EXIT_SECONDS)

    def _call(self, task: Callable[..., Any], arguments: tuple, seconds: float) -> Any:
        deadline = time.monotonic() + seconds

        def watch() -> None:
            if self._closed or time.monotonic() > deadline:
                raise RunError(
                    f"There was no answer in {seconds:g} seconds. Is there a loop that never ends?"
                )

        result, error = self._process.call(answer, task, arguments, watch=watch)
        if error:
            raise RunError(error)
        return result
