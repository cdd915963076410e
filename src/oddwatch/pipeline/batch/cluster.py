"""The Dask cluster that a batch runs on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dask
import psutil  # type: ignore[import-untyped]
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from oddwatch.errors import OddwatchError

_LOCAL = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-saturation": 1.0,  # tasks are long, so none should queue behind another
    # Dask's own setting hands each freed frame back to the system, to be faulted in again for the next.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}
_CONNECT_TIMEOUT = 10  # seconds
_COMMAND_MEMORY, _WORKER_MEMORY, _OBJECTS_MEMORY = 300e6, 500e6, 500e6  # bytes


def workers_that_fit(objects: bool) -> int:
    """One for each core, as far as the memory that is free, and any limit on this process, allow."""
    memory = min(MEMORY_LIMIT - _COMMAND_MEMORY, psutil.virtual_memory().available)
    return max(1, min(CPU_COUNT, int(memory // (_WORKER_MEMORY + objects * _OBJECTS_MEMORY))))


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Client]:
    """A client of `scheduler`, or of a cluster of `workers` processes that ends with the block.

    Whoever can reach a scheduler can run code on it. So the local one listens on loopback only, serves no
    pages, and admits only holders of a key that is made for this run.
    """
    if scheduler:
        try:
            client = Client(scheduler, timeout=_CONNECT_TIMEOUT)
        except (OSError, ValueError, TypeError):
            raise OddwatchError(f"{scheduler}: no Dask scheduler answers at this address") from None
        with client:
            yield client
        return
    with (
        dask.config.set(_LOCAL),
        LocalCluster(
            n_workers=workers,
            memory_limit=0,  # past a limit Dask pauses a worker, for ever, since ours hold nothing to spill
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            security=True,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
