"""The half of a scan that must go in order: records into the detector, its findings into the journal."""

import time

from oddwatch.events.results import Event, Update
from oddwatch.features.observer import LONGEST_STEP
from oddwatch.pipeline.scan import publishing
from oddwatch.pipeline.scan.feed import Closed, Opened, Record, Still
from oddwatch.pipeline.scan.journal import EVENT_LOG, REWIND, Journal
from oddwatch.pipeline.scan.ledger import Entry
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.runs import EVENT, RunWarning
from oddwatch.runs.folder import MOMENTS, SCORES
from oddwatch.runs.records import MOMENT
from oddwatch.runs.scores import format_rows
from oddwatch.store.model_file import save_model
from oddwatch.video.reading import Unread

CHECKPOINT_FOOTAGE = 300.0  # seconds
_CHECKPOINT_WAIT = 10.0  # seconds of the user's time


class Learner:
    def __init__(self, plan: Plan, journal: Journal) -> None:
        self._plan, self._journal, self._state = plan, journal, journal.state
        self._detector = journal.state.detector
        self._saved_clock = self._detector.seconds_seen
        self._due = time.monotonic() + _CHECKPOINT_WAIT

    def take(self, record: Record) -> None:
        match record:
            case Still():
                self._log(self._detector.push(record, record.time, record.number))
                self._entry.last = (record.number, record.time)
            case list():
                self._log(self._detector.take(record))
                self._entry.last = (record[-1].frame, record[-1].time)
            case Opened():
                self._open(record)
            case Unread():
                self._log(self._detector.cut())
                gap = RunWarning(
                    record.reason, None, record.start, record.end, "unread" if record.damage else "note"
                )
                self._entry.warn(gap)
            case Closed():
                self._close(record)

    def checkpoint_if_due(self) -> None:
        """Call it only after a frame: reading goes on from the frame after, and repeats what lay between."""
        clock = self._detector.seconds_seen
        if (
            clock // CHECKPOINT_FOOTAGE > self._saved_clock // CHECKPOINT_FOOTAGE
            or time.monotonic() > self._due
        ):
            self.checkpoint()

    def checkpoint(self) -> None:
        began = time.monotonic()
        self._journal.checkpoint()
        publishing.publish_so_far(self._plan, self._journal)
        self._saved_clock = self._detector.seconds_seen
        self._due = time.monotonic() + max(_CHECKPOINT_WAIT, 30 * (time.monotonic() - began))

    def finish(self) -> None:
        """The checkpoint and the model are from before the last flush, so more footage can follow on."""
        self._journal.checkpoint()
        warm = self._detector.scale is not None
        if warm:
            self._save_model()
        self._log(self._detector.flush())
        self._log_events(self._state.linker.flush())
        self._journal.commit()
        if not warm and self._detector.scale:
            self._save_model()
        publishing.publish_finished(self._plan, self._journal, warm)

    @property
    def _entry(self) -> Entry:
        assert self._state.reading
        return self._state.reading

    def _open(self, opened: Opened) -> None:
        if self._state.reading:
            return  # the run is going on from the middle of this source
        entry = self._state.reading = opened.entry
        if entry.about.path == self._plan.growing:
            self._journal.checkpoint(REWIND)
        self._log(self._detector.cut(entry.about.source))
        if opened.probe:
            entry.about.size, entry.about.start_time = opened.probe.size, opened.probe.start

    def _close(self, closed: Closed) -> None:
        self._log(self._detector.cut())
        entry, about = self._entry, self._entry.about
        if entry.last:
            about.frames = max(closed.frames, entry.last[0] + 1)
            about.duration = round(max(closed.duration, entry.last[1]), 6)
            about.fps = round(about.frames / about.duration, 4) if about.duration else 0.0
        if closed.failure or not entry.last:
            cause = closed.failure or "no frame could be read"
            entry.warn(RunWarning(cause, start=about.duration if entry.last else None))
        elif about.frames > 1 and 0 < about.fps < 1 / LONGEST_STEP:
            cause = f"frames over {LONGEST_STEP:g} s apart show no motion; to analyse it anyway, give --fps"
            entry.warn(RunWarning(cause))
        entry.last = self._state.reading = None
        self._journal.close_entry(entry)

    def _log(self, update: Update) -> None:
        moments = [moment for moment in update.moments if moment.clock > self._state.since]
        if not moments:
            return
        detector = self._detector
        scale, threshold = detector.scale, detector.threshold
        assert scale and threshold is not None
        self._journal.append(SCORES, format_rows(moments))
        for moment in moments:
            if moment.detections or not moment.follows:
                self._journal.append(MOMENTS, MOMENT.dump_json(moment) + b"\n")
            self._log_events(self._state.linker.push(moment, scale, threshold, detector.settings.zones)[1])

    def _log_events(self, events: list[Event]) -> None:
        for event in events:
            self._journal.append(EVENT_LOG, EVENT.dump_json(event) + b"\n")

    def _save_model(self) -> None:
        if path := self._plan.settings.save_model:
            save_model(self._detector, path)
