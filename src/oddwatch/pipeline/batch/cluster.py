"""The Dask cluster that a batch runs on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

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


@contextmanager
def connected(scheduler: str | None, workers: int | None) -> Iterator[Client]:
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
            n_workers=workers or CPU_COUNT,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            security=True,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
