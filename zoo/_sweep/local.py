"""Workers on this computer."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import count
from typing import Any

_GRACE_SECONDS = 10  # For a run to reach a point at which it can be saved.
_worker: dict[str, Any] = {}


class LocalPool(Executor):
    """Long-lived processes, each in a pool of its own: one that crashes takes only its own run with it."""

    shares_disk = True

    def __init__(self, workers: int) -> None:
        self._context = multiprocessing.get_context("spawn")
        # Without locks, which a killed worker could take with it.
        self._stop, self._shares = self._context.RawValue("b", 0), self._context.RawArray("d", workers)
        self._threads, self._own, self._slots = ThreadPoolExecutor(workers), threading.local(), count()
        self._pools: list[ProcessPoolExecutor] = []
        self.report = _report

    def under_way(self) -> float:
        """How much of their runs the workers have done, in runs."""
        return sum(self._shares)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        return self._threads.submit(self._run, fn, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Lets runs under way save themselves, and leaves no process behind."""
        self._stop.value = 1
        self._threads.shutdown(wait=False, cancel_futures=True)
        try:
            for pool in self._pools:
                pool.shutdown(wait=False)
            deadline = time.monotonic() + _GRACE_SECONDS
            while multiprocessing.active_children() and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            for process in multiprocessing.active_children():
                process.kill()
            self._threads.shutdown()

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        own = self._own
        if not hasattr(own, "slot"):
            own.slot, own.pool = next(self._slots), None
        if own.pool is None:
            own.pool = ProcessPoolExecutor(
                1, self._context, _start_worker, (self._stop, self._shares, own.slot)
            )
            self._pools.append(own.pool)
            # The process inherits this: Ctrl-C is the sweep's to handle.
            if hasattr(signal, "pthread_sigmask"):
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return own.pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            own.pool = None
            raise RuntimeError("Its process was killed, or crashed.") from None
        finally:
            self._shares[own.slot] = 0


def _start_worker(stop: Any, shares: Any, slot: int) -> None:
    _worker.update(stop=stop, shares=shares, slot=slot)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(1)


def _report(share: float) -> None:
    _worker["shares"][_worker["slot"]] = min(share, 1)
    if _worker["stop"].value:
        raise KeyboardInterrupt
