"""The scanned footage, read again in short stretches on several threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from oddwatch.app.review.clips import Stretch, clip_size, write_clip
from oddwatch.app.review.drawing import Size
from oddwatch.app.review.names import Names, date_and_time
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Part
from oddwatch.runs.footage import absence, as_text
from oddwatch.store.records import RunSource
from oddwatch.video.cutting import Cutter
from oddwatch.video.frame import Frame
from oddwatch.video.seeking import Seeker
from oddwatch.words import timecode

Job = TypeVar("Job")
Frames = Callable[[str, float, float], Iterator[Frame]]

_THREADS = min(os.cpu_count() or 1, 4)


class Footage:
    """One camera's sources. One that is gone, replaced or unreadable gives no frames, and a `problem`.

    Args:
        sources: As the store holds them.
        fps: The frame rate that the user put in place of the footage's own times.
    """

    def __init__(self, sources: list[RunSource], fps: float | None) -> None:
        self.sources = {source.source: source for source in sources}
        self.problems: dict[str, str | None] = {}
        """Of the sources that have been looked at."""
        self.pool = ThreadPoolExecutor(_THREADS)
        self._fps = fps
        self._open: dict[int, tuple[str, Seeker]] = {}  # by thread

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        for _, seeker in self._open.values():
            seeker.close()

    def problem(self, source: str) -> str | None:
        if source not in self.problems:
            self.problems[source] = absence(self.sources[source]) if source in self.sources else "it is gone"
        return self.problems[source]

    def shows(self, parts: Iterable[Part]) -> bool:
        return not any(self.problem(part.source) for part in parts)

    def frames(self, source: str, start: float, end: float) -> Iterator[Frame]:
        if self.problem(source):
            return
        try:
            yield from self._seeker(source).frames(start, end)
        except OddwatchError as error:
            self.problems[source] = as_text(str(error).removeprefix(f"{self.sources[source].path}: "))

    def write_clip(self, path: Path, shown: list[Stretch], frames: Frames | None = None) -> bool:
        """Write a boxed and captioned clip, and return whether there were any frames for it."""
        read = frames or self.frames
        parts = ((part, read(part.source, start, end)) for part, start, end in shown)
        return write_clip(path, parts, self.clip_size, self._caption) > 0

    def cutter(self, source: str) -> Cutter:
        if problem := self.problem(source):
            raise OddwatchError(f"{source}: {problem}")
        return Cutter(Path(self.sources[source].path), self._fps, track=self.sources[source].track)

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
            running.extend(self.pool.submit(work, job) for job in islice(waiting, room))
            if not running:
                return costs
            costs.append(running.popleft().result())
            budget -= costs[-1]

    @cached_property
    def clip_size(self) -> Size:
        """One size for all, so that clips can be joined."""
        return clip_size(
            next((source.size for source in self.sources.values() if all(source.size)), (640, 360))
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        return Names(list(self.sources.values())).labels

    def _caption(self, part: Part, time: float) -> tuple[str, str]:
        when = date_and_time(self.sources[part.source].time_of_day(time), with_offset=True)
        return self.labels[part.source], when or timecode(time)

    def _seeker(self, name: str) -> Seeker:
        thread, source = threading.get_ident(), self.sources[name]
        if thread in self._open and self._open[thread][0] != name:
            self._open.pop(thread)[1].close()
        if thread not in self._open:
            self._open[thread] = name, Seeker(Path(source.path), self._fps, track=source.track)
        return self._open[thread][1]
