"""The lock that lets one process at a time add to a folder of results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError


class FolderBusy(OddwatchError):
    """Another command holds the folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder, or refuse if another process does. A thread that holds it may take it again.

    The system frees the lock when its process ends, however it ends.
    """
    lock = FileLock(folder.resolve() / ".lock", blocking=False, is_singleton=True)
    with writing(folder):
        try:
            lock.acquire()
        except Timeout:
            raise FolderBusy(f"{folder}: another oddwatch command is writing to this folder") from None
    try:
        yield
    finally:
        lock.release()
