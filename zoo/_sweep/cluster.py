"""Workers of a Dask cluster."""

import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

from common._messages import warn
from common.errors import UsageError
from envs._errors import install_line

_CONNECT_SECONDS = 10


class ClusterPool(Executor):
    shares_disk = False

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError(f"--scheduler needs the cluster extra. {install_line('cluster')}") from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {address} ({error}). Start one: dask scheduler"
            ) from None
        if not self._client.nthreads():
            warn(f"The sweep waits for the scheduler's first worker: dask worker {address} --nthreads 1")
        self._executor = self._client.get_executor(pure=False)
        self._stop = f"zoo-stop-{uuid.uuid4()}"
        self.report = partial(_report, self._stop)

    def under_way(self) -> float:
        return 0.0

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        return self._executor.submit(fn, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Frees the workers, which belong to the cluster and stay."""
        from distributed import Event

        with suppress(Exception):  # The scheduler may be gone.
            Event(self._stop, self._client).set()
            self._executor.shutdown(wait=False)
        self._client.close()


def _report(stop: str, share: float) -> None:
    from distributed import Event

    if Event(stop).is_set():
        raise KeyboardInterrupt
