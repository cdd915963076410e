"""How a scan tells its caller what it is doing."""

from collections.abc import Iterator
from contextlib import contextmanager

from oddwatch.pipeline.scan.feed import Closed, Opened, Record, Still
from oddwatch.store.records import RunSource


class Progress:
    """This one says nothing, and keeps the notes. The command line's shows a bar."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        """Something that the user should know."""
        self.notes.append(message)

    def status(self, message: str) -> None:
        """What is being done now."""

    def advance(self, share: float, seconds: float | None = None, events: int | None = None) -> None:
        """`share` of the work is done. A single scan also tells its seconds of footage and its events."""

    def end(self) -> None:
        """The footage has all been read."""


class Odometer:
    """Measures progress in bytes, since the duration of thousands of files is not known beforehand."""

    def __init__(self, waiting: list[RunSource]) -> None:
        self._total = sum(source.bytes for source in waiting)
        self._done = self._bytes = 0
        self._duration = self._time = 0.0

    def count(self, record: Record) -> None:
        if isinstance(record, Still):
            self._time = record.time
        elif isinstance(record, Opened):
            self._bytes, self._time = record.source.bytes, 0.0
            self._duration = (record.probe and record.probe.duration) or 0.0
        elif isinstance(record, Closed):
            self._done, self._bytes = self._done + self._bytes, 0

    @property
    def share(self) -> float:
        within = min(self._time / self._duration, 1) if self._duration else 0
        return (self._done + within * self._bytes) / max(self._total, 1)


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[None]:
    """Say so if Numba has to compile, which it does only when its cache lacks a kernel."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                progress.status("Compiling for this machine, which takes some seconds. Later runs reuse it.")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
