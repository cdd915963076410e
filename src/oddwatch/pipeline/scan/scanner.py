"""Schedules the camera loop over files: in order, with checkpoints, and on as many cores as it can use.

One thread decodes, and the caller's describes, tracks and stores. On two cores a third costs more in
handing over the GIL than it gains.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable

import numpy as np

from oddwatch.events.results import Update
from oddwatch.features.observer import Observation
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.scan.feed import Closed, Opened, Record, Still
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.pipeline.scan.sources import date
from oddwatch.pipeline.scan.threads import made_ahead, single_threaded_libraries
from oddwatch.runs import RunSource, RunWarning
from oddwatch.runs.empty_view import small_jpeg
from oddwatch.runs.export import write_exports
from oddwatch.runs.judging import judge, needs_judging
from oddwatch.runs.linking import relink
from oddwatch.store import checkpoints
from oddwatch.store.camera import CameraStore
from oddwatch.video.frame import Idle, Unread

CHECKPOINT_FOOTAGE = 300.0  # seconds; also when the footage so far is first judged
_CHECKPOINT_WAIT = 10.0  # seconds of the user's time
_PIXELS_AHEAD = 24_000_000  # of stills: enough to keep the decoder busy while the kernels load
_CHUNK = 16  # stills that are described at once
_JUDGING_PIXELS = 600_000  # the picture size at which judging at each doubling costs a few percent of a scan


class Scanner:
    """Goes on from the store's latest checkpoint. What was stored after that is cut off."""

    def __init__(self, plan: Plan, store: CameraStore) -> None:
        checkpoint = checkpoints.load_checkpoint(store)
        assert checkpoint
        self.detector = checkpoints.latest_detector(store, plan.extensions)
        self.detector.configure(store.choices.configured.model_copy(update={"warmup": store.get("warmup")}))
        self.notes: list[str] = []
        self.events = 0
        """How many were found when the footage so far was last judged."""
        self._plan, self._store, self._checkpoint = plan, store, checkpoint
        self._freeze = self.detector.settings.freeze
        self._learned_before = set(self.detector.footage)
        store.cut_back(checkpoint.marks)
        self._previous = store.sources.last_read()
        if checkpoint.reading and not store.sources.get(checkpoint.reading[0]):
            checkpoint.reading = None  # it was taken out, to be read from its start
        self._ends: dict[int, tuple[RunSource, np.ndarray, np.ndarray]] = {}
        self._loop = CameraLoop(store, self.detector, checkpoint.since)
        self._committed_clock = self.detector.seconds_seen
        self._stills: list[Still] = []
        self._saved_clock, self._save_due = self.detector.seconds_seen, time.monotonic() + _CHECKPOINT_WAIT

    def read(
        self,
        sources: Iterable[RunSource],
        records: Callable[[RunSource], Iterable[Record] | None] = lambda source: None,
        each: Callable[[Record], None] = lambda record: None,
    ) -> None:
        """Take those of `sources` that the run lacks, and save a checkpoint.

        Args:
            sources: In order.
            records: Gives the records of a source that was described elsewhere, or None to read it here.
            each: Called after each record.
        """
        feed, reading = self._plan.feed, self._checkpoint.reading

        def all_records() -> Generator[Record]:
            for source in sources:
                stored = self._store.sources.named(source.source)
                if stored is None:
                    yield from records(source) or feed.records(source)
                elif reading and stored.id == reading[0]:
                    yield from feed.records(source, reading[1:] if reading[1] >= 0 else None)

        with (
            single_threaded_libraries(),
            made_ahead(all_records(), _PIXELS_AHEAD // math.prod(feed.still_size())) as stream,
        ):
            for record in stream:
                self.take(record)
                each(record)
            self.save()

    def take(self, record: Record) -> None:
        if isinstance(record, Still):
            self._stills.append(record)
            if len(self._stills) >= _CHUNK:
                self._catch_up()
                # Only after a frame: reading goes on from the frame after, and repeats what lay between.
                self._save_if_due()
            return
        if isinstance(record, Idle):
            self._source.skipped += record.end - record.start
            self._source.longest_skip = max(self._source.longest_skip, record.end - record.start)
            return
        self._catch_up()
        match record:
            case list():
                # No checkpoint in the middle of a source, since the observer's state is elsewhere.
                self._keep_ends([seen.grey for seen in record if seen.grey is not None])
                self._track(record)
                if self.detector.seconds_seen - self._committed_clock >= CHECKPOINT_FOOTAGE:
                    self._committed_clock = self.detector.seconds_seen
                    self._loop.commit()
            case Opened():
                self._open(record)
            case Unread():
                self._after(self._loop.cut())
                kind, cause = ("unread", "damaged") if record.damage else ("note", "gap")
                self._loop.warn(RunWarning(record.reason, None, record.start, record.end, kind, cause))  # type: ignore[arg-type]
            case Closed():
                self._close(record)
                self._save_if_due()

    def save(self, key: str = checkpoints.LATEST) -> None:
        began = time.monotonic()
        self._catch_up()
        source = self._loop.source
        self._checkpoint.reading = (source.id, source.frames - 1, source.duration) if source else None
        with self._store.transaction():
            self._loop.commit()
            for seen_in, first, last in self._ends.values():
                self._store.sources.save_end_frames(seen_in, small_jpeg(first), small_jpeg(last))
            checkpoints.save_checkpoint(self._store, self._checkpoint, self.detector, key)
        self._ends, self._saved_clock = {}, self.detector.seconds_seen
        self._save_due = time.monotonic() + max(_CHECKPOINT_WAIT, 30 * (time.monotonic() - began))

    def flush(self) -> None:
        """Store what is still open. That comes after the checkpoint, so more footage can follow on."""
        self._loop.flush()
        self._loop.commit()

    @property
    def _source(self) -> RunSource:
        assert self._loop.source
        return self._loop.source

    def _save_if_due(self) -> None:
        passed = self.detector.seconds_seen - self._saved_clock
        if passed >= CHECKPOINT_FOOTAGE or time.monotonic() > self._save_due:
            self.save()

    def _catch_up(self) -> None:
        """Describe and track the stills that wait."""
        stills, self._stills = self._stills, []
        if stills:
            self._loop.reach(stills[-1].time, stills[-1].number)
            self._keep_ends([still.grey(*self._plan.feed.still_size()) for still in (stills[0], stills[-1])])
            self._track([seen for s in stills for seen in self.detector.observe(s, s.time, s.number)])

    def _keep_ends(self, pictures: list[np.ndarray]) -> None:
        """Note the first and the latest picture of the open source, until the next checkpoint stores them."""
        if pictures and self.detector.settings.method == "default":
            source, first, _ = self._ends.get(self._source.id, (self._source, pictures[0], None))
            self._ends[source.id] = source, first, pictures[-1]

    def _track(self, observations: list[Observation]) -> None:
        for observation in observations:
            self._after(self._loop.take([observation]))

    def _after(self, update: Update) -> None:
        """Show what has been found so far, each time that the footage has grown by some share.

        Events get their ids then. So the moment depends on the footage alone, never on the machine's speed.
        """
        seconds = self.detector.seconds_seen - max(self._checkpoint.since, 0)
        growth = 1 + min(_JUDGING_PIXELS / math.prod(self._plan.feed.view), 3)
        due = max(CHECKPOINT_FOOTAGE, growth * self._checkpoint.judged_at)
        if seconds >= due and (update.tracks or update.moments):
            self._checkpoint.judged_at = seconds
            self._loop.commit()
            if needs_judging(self._store):
                judge(self._store, self._plan.extensions)
            relink(self._store)
            self.notes += write_exports(self._store)
            self.events = self._store.events.count_shown()

    def _open(self, opened: Opened) -> None:
        source, reading = opened.source, self._checkpoint.reading
        if reading and self._previous and self._previous.source == source.source:
            source = self._previous
            source.frames, source.duration = reading[1] + 1, reading[2]
            self._loop.resume(source)
        else:
            if source.path == self._plan.growing:
                self.save(checkpoints.REWIND)
            date(source, self._previous, self._plan.settings.start_time, self._store.zone)
            source.size = opened.probe.size if opened.probe else (0, 0)
            self._after(self._loop.open(source))
        if self.detector.scoring and self._learned_before:  # a model does not learn its own footage twice
            freeze = self._freeze or source.fingerprint in self._learned_before
            self.detector.configure(self.detector.settings.model_copy(update={"freeze": freeze}))

    def _close(self, closed: Closed) -> None:
        self._after(self._loop.cut())
        source = self._source
        if source.frames:
            source.packets = closed.packets or source.packets
            self._loop.reach(round(closed.duration, 6), closed.frames - 1)
            source.fps = round(source.frames / source.duration, 4) if source.duration else 0.0
        if source.frames == 1 and not closed.packets:
            lone = "a single picture shows no motion"
            self._loop.warn(RunWarning(lone, None, 0.0, source.duration, "note", "uncompared"))
        if closed.failure or not source.frames:
            cause = closed.failure or "no frame could be read"
            self._loop.warn(RunWarning(cause, start=source.duration if source.frames else None))
        self._previous, self._loop.source, self._checkpoint.reading = source, None, None
