"""The one camera loop that scan, batch and watch schedule: footage to detector, findings to store."""

from dataclasses import dataclass, field, replace
from itertools import groupby

from oddwatch.detector import Detector
from oddwatch.events.results import Unwatched, Update
from oddwatch.features.observer import Observation, Picture
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import StoreError
from oddwatch.store.records import RunSource, RunWarning

_MOST_WAITING = 2000  # subjects and backgrounds that are kept while a store cannot be written
_BRIEF = 5.0  # seconds; a shorter lapse of the picture is listed, but does not make a scan incomplete
_UNWATCHED = {
    "blind": "the picture is black or covered",
    "frozen": "the picture is frozen",
    "smeared": "the picture is smeared",
    "uncompared": "frames are too far apart to show motion; to analyse them anyway, give --fps",
}


@dataclass
class _Pending:
    sources: dict[int, RunSource] = field(default_factory=dict)
    warnings: list[tuple[RunSource, RunWarning]] = field(default_factory=list)
    found: Update = field(default_factory=Update)


class CameraLoop:
    """Each step returns the detector's update. Only `commit` writes, so a full disk stops no detection.

    Events are the scheduler's: a watch stores them as they are raised, and a scan links them afterwards.
    A live store gets no tracks or frame results, since nothing judges its footage again.

    Args:
        store: Where `commit` puts what was found.
        detector: For this loop alone.
        since: The detector's clock when it was loaded. Frames up to then belong to an earlier run.
    """

    def __init__(self, store: CameraStore, detector: Detector, since: float = -1.0) -> None:
        self.store, self.detector, self.since = store, detector, since
        self.source: RunSource | None = None
        """The one that is open. Its `frames` and `duration` follow the frames taken."""
        self._named: dict[str, RunSource] = {}
        self._last_id = store.sources.last_id()
        self._pending = _Pending()

    def open(self, source: RunSource) -> Update:
        """Begin a file or a connection, whose `start_time` is the real time of its second 0."""
        source.read_as = source.read_as or source.source
        update = self._keep(self.detector.cut(source.read_as, source.start_time))
        self._last_id += 1
        source.id = self._last_id
        self.resume(source)
        return update

    def resume(self, source: RunSource) -> None:
        """Go on in a stored source, which the detector was in the middle of when it was saved."""
        self.source = self._named[source.read_as] = self._pending.sources[source.id] = source

    def push(self, frame: Picture, time: float, number: int) -> Update:
        """Take the open source's frame `number`, shown `time` seconds into it."""
        self.reach(time, number)
        return self._keep(self.detector.push(frame, time, number))

    def take(self, observations: list[Observation]) -> Update:
        """Take frames that were described on another thread or machine."""
        if observations:
            self.reach(observations[-1].time, observations[-1].frame, observations[0].size)
        return self._keep(self.detector.take(observations))

    def reach(self, time: float, number: int, size: tuple[int, int] | None = None) -> None:
        """Note that the open source has been read as far as this frame."""
        source = self.source
        assert source
        source.frames, source.duration = max(source.frames, number + 1), max(source.duration, float(time))
        if size and not all(source.size):
            source.size = size
        self._pending.sources[source.id] = source

    def cut(self) -> Update:
        """The next frame does not follow the last."""
        return self._keep(self.detector.cut())

    def flush(self) -> Update:
        """Finish with every frame so far, and end open visits and events."""
        return self._keep(self.detector.flush())

    def warn(self, warning: RunWarning) -> None:
        """Record something about the open source."""
        assert self.source
        self._pending.warnings.append((self.source, warning))

    def commit(self) -> None:
        """Store all that was found since the last commit. After a StoreError it waits for the next."""
        pending, store, found = self._pending, self.store, self._pending.found
        try:
            with store.transaction():
                for source in pending.sources.values():
                    store.sources.save(source)
                store.sources.warn(pending.warnings)
                store.subjects.add(found.subjects, self._source_named)
                if found.backgrounds:
                    store.subjects.add_backgrounds(
                        (known, seen)
                        for seen in found.backgrounds
                        if (known := self._source_named(seen.source))
                    )
                self._store_frames(found)
        except StoreError:
            for waiting in (found.subjects, found.backgrounds, pending.warnings):
                del waiting[:-_MOST_WAITING]
            raise
        self._pending = _Pending()
        self._named = {self.source.read_as: self.source} if self.source else {}

    def _store_frames(self, found: Update) -> None:
        history, scale = self.store.history, self.detector.scale
        history.add_tracks(
            (source, block.to_bytes())
            for block in found.tracks
            if (source := self._source_named(block.source))
        )
        aliases = self.store.sources.aliases() if found.moments else {}
        for name, results in groupby(found.moments, key=lambda result: result.source):
            if scale and (source := self._source_named(name)):
                # Only the paper's method has results here, and its evidence points to earlier footage.
                history.add_results(source, history.with_names(list(results), aliases), scale)
                self.store.scale = scale

    def _keep(self, update: Update) -> Update:
        found = self._pending.found
        found.subjects += update.subjects
        found.backgrounds += update.backgrounds
        for stretch in update.unwatched:
            self._unwatched(stretch)
        if not self.store.live:
            found.tracks += update.tracks
            found.moments += [result for result in update.moments if result.clock > self.since]
        return update

    def _unwatched(self, stretch: Unwatched) -> None:
        if source := self._named.get(stretch.source) or self.source:
            start, end = float(stretch.start), float(stretch.end)
            warning = RunWarning(_UNWATCHED[stretch.cause], None, start, end, cause=stretch.cause)
            brief = end - start < _BRIEF and stretch.cause != "uncompared"
            self._pending.warnings.append((source, replace(warning, kind="note") if brief else warning))

    def _source_named(self, name: str) -> RunSource | None:
        """By `read_as`. None for footage that a loaded model saw in another run, or that was taken out."""
        if name not in self._named and (stored := self.store.sources.read_as(name)):
            self._named[name] = stored
        return self._named.get(name)
