"""Workers of a Dask cluster."""

import uuid
from concurrent.futures import Future
from contextlib import suppress

from common.errors import UsageError
from common.runner import warn
from envs._errors import install_line

from .plan import Job
from .remote import run_on_worker
from .worker import Task

_CONNECT_SECONDS = 10


class ClusterPool:
    """Its runs train on their workers' disks, and their folders come back in the outcomes."""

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

    @property
    def size(self) -> int:
        return max(1, len(self._client.nthreads()))

    def under_way(self) -> float:
        return 0.0

    def submit(self, task: Task, job: Job) -> Future:
        return self._executor.submit(run_on_worker, task, job, self._stop)

    def close(self) -> None:
        """Frees the workers, which belong to the cluster and stay."""
        from distributed import Event

        with suppress(Exception):  # The scheduler may be gone.
            Event(self._stop, self._client).set()
            self._executor.shutdown(wait=False)
        self._client.close()
