"""The scanned footage, read again in short stretches on several threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

from oddwatch.app.review.names import as_text
from oddwatch.errors import OddwatchError
from oddwatch.runs import Run, RunSource
from oddwatch.video.frame import Frame
from oddwatch.video.seeking import Seeker

Job = TypeVar("Job")

_THREADS = min(os.cpu_count() or 1, 4)


def _absence(source: RunSource, may_grow: bool) -> str | None:
    """Cameras reuse names, so a file at the same path may be other footage."""
    path = Path(source.path)
    if not path.exists():
        return f"it is no longer at {as_text(source.path)}"
    growth = path.stat().st_size - source.bytes if source.bytes and path.is_file() else 0
    if growth < 0 or (growth > 0 and not may_grow):
        return "the file has changed since it was scanned"
    return None


class Footage:
    """A source that cannot be read gives no frames, and an entry in `problems`."""

    def __init__(self, run: Run, may_grow: bool) -> None:
        """`may_grow` allows for a recorder that went on writing during the scan."""
        self.sources = {source.source: source for source in run.sources}
        self.problems = {
            source.source: problem for source in run.sources if (problem := _absence(source, may_grow))
        }
        self._gone = set(self.problems)
        self.fps = run.fps
        self._open: dict[int, tuple[str, Seeker]] = {}  # by thread
        self._pool = ThreadPoolExecutor(_THREADS)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for _, seeker in self._open.values():
            seeker.close()

    def readable(self, source: str) -> bool:
        return source not in self.problems

    def frames(self, source: str, start: float, end: float) -> Iterator[Frame]:
        if source in self._gone:
            return
        try:
            yield from self._seeker(source).frames(start, end)
        except OddwatchError as error:
            self.problems[source] = as_text(str(error).removeprefix(f"{self.sources[source].path}: "))

    def decoded(self, source: str) -> int:
        """How many frames of `source` this thread has decoded since it last turned to it."""
        name, seeker = self._open.get(threading.get_ident(), ("", None))
        return seeker.decoded if seeker and name == source else 0

    def spend(self, budget: float, work: Callable[[Job], int], jobs: Iterable[Job]) -> list[int]:
        """Do jobs in order until their costs reach `budget`, and return the costs. A few more may be done."""
        waiting = iter(jobs)
        running: deque[Future[int]] = deque()
        costs: list[int] = []
        while True:
            room = 2 * _THREADS - len(running) if budget > 0 else 0
            running.extend(self._pool.submit(work, job) for job in islice(waiting, room))
            if not running:
                return costs
            costs.append(running.popleft().result())
            budget -= costs[-1]

    def _seeker(self, source: str) -> Seeker:
        thread = threading.get_ident()
        if thread in self._open and self._open[thread][0] != source:
            self._open.pop(thread)[1].close()
        if thread not in self._open:
            self._open[thread] = source, Seeker(Path(self.sources[source].path), self.fps)
        return self._open[thread][1]
