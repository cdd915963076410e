"""A scan's use of the cores: one thread decodes while another analyses, and no library adds its own."""

import queue
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")

_BATCH = 8  # items handed over at once; each handover wakes a thread
_GIL_WAIT = 0.0003  # seconds


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Their pools gain nothing on pictures this small, and they spin on the cores that decoding needs."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(0)  # with 1 OpenCV joins its threads, which crashes a process that was forked
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def made_ahead(items: Generator[Item], most: int) -> Iterator[Iterator[Item]]:
    """The same items, made about `most` ahead on a thread that starts now and ends with the block."""
    ready: queue.Queue[list[Item] | BaseException] = queue.Queue(
        max(most // _BATCH, 2)
    )  # room for two last puts
    stop = threading.Event()

    def make() -> None:
        try:
            with closing(items):
                while not stop.is_set() and (batch := list(islice(items, _BATCH))):
                    ready.put(batch)
            ready.put([])
        except BaseException as error:
            ready.put(error)

    def hand_over() -> Iterator[Item]:
        while batch := ready.get():
            if isinstance(batch, BaseException):
                raise batch
            yield from batch

    thread = threading.Thread(target=make, name="oddwatch-decode", daemon=True)
    # Decoding takes the GIL several times a frame. At Python's 5 ms a time, it stalls while kernels load.
    usual_wait = sys.getswitchinterval()
    thread.start()
    try:
        sys.setswitchinterval(_GIL_WAIT)
        yield hand_over()
    finally:
        sys.setswitchinterval(usual_wait)
        stop.set()
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join()
