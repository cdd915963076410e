"""Follows one camera's events from the detector to the announcer, with their pictures."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from oddwatch.alerts.policy import Withheld
from oddwatch.events.falls import FALLEN, continued
from oddwatch.events.results import Event, Part, Update
from oddwatch.logs import log_fault
from oddwatch.pipeline.watch.announcer import Announcer, Notice
from oddwatch.pipeline.watch.clips import BEFORE, ClipExporter, snapshot
from oddwatch.pipeline.watch.reminders import Reminders
from oddwatch.timezones import time_of_day
from oddwatch.video.streams.footage import Footage
from oddwatch.video.streams.packets import Recording

_STALE = 10.0  # seconds; an event of the warm-up that was over so long before it was found raises no alert
_KNOWN_SOURCES = 1000


@dataclass
class Placing:
    """Where second 0 of a source lies."""

    unix: float
    footage: float | None
    """On the clock of the camera's `Footage`; None for a source of an earlier run."""


@dataclass
class _Open:
    event: Event
    """As the detector last gave it."""
    recording: Recording | None
    late: bool
    notice: Notice | None = None
    """None until it is announced."""
    earlier: Event | None = None
    """The fall that it carries on, as that stood."""


class Recorder:
    """For the analysis thread, though any thread may read `unusual`, `count` and `label`."""

    def __init__(self, announcer: Announcer, footage: Footage, clips: ClipExporter) -> None:
        self.count = 0
        """Events so far."""
        self.label: str | None = None
        """Of the latest event that was not muted."""
        self.zone = announcer.zone
        self.now = datetime.now(self.zone)
        """The time that the footage has reached, on the camera's clock."""
        self.is_muted: Callable[[Event], bool] = lambda event: False
        self.reminders = Reminders(announcer)
        self._announcer, self._footage, self._clips = announcer, footage, clips
        self._placings: dict[str, Placing] = {}
        self._open: dict[int, _Open] = {}

    @property
    def unusual(self) -> bool:
        notices = [each.notice for each in list(self._open.values()) if each.notice]
        return any(notice.withheld not in ("late", "muted") for notice in notices)

    @property
    def idle(self) -> bool:
        return not self._open

    def place(self, source: str, placing: Placing) -> None:
        self._placings[source] = placing
        if len(self._placings) > _KNOWN_SOURCES:
            del self._placings[next(iter(self._placings))]

    def take(self, update: Update, warming_up: bool, waits: Callable[[Event], bool]) -> bool:
        """Returns whether an event ended that had been marked as usual while it was open.

        Args:
            update: From the detector.
            warming_up: Whether it may hold events from earlier in the warm-up.
            waits: Whether an event's alert should wait a little longer, for its label.
        """
        over = {event.id: event for event in update.ended}
        for event in update.started:
            whole, track = over.get(event.id), self._track(event)
            late = warming_up and whole is not None and self._age(whole) > _STALE
            recording = self._footage.record(track.start - BEFORE) if track else None
            self._open[event.id] = _Open(whole or event, recording, late)
        # Ends come first, since the next piece of a long fall starts in the update that ends the last.
        taught = [self._end(event) for event in update.ended if event.id in self._open]
        for each in self._open.values():
            if not each.notice and not waits(each.event) and not self.reminders.may_turn_out(each.event):
                self._start(each)
        return any(taught)

    def follow(self, ongoing: list[Event]) -> None:
        """Take the open events as they stand now, and send again any that has become graver."""
        for event in ongoing:
            if each := self._open.get(event.id):
                each.event = event
                self._reconsider(each)

    def abandon(self) -> None:
        """End the open events as they stood, because the detector that raised them is gone."""
        for each in list(self._open.values()):
            self._end(each.event)

    def _start(self, each: _Open) -> Notice:
        if notice := self.reminders.earlier(each.event):
            each.notice, each.earlier, each.late = notice, notice.record.event, False
            self._announcer.resume(notice, self._whole(each))
            self.reminders.follow(notice, each.event, self.now)
            return notice
        event = self._named(each.event)
        withheld: Withheld | None = "late" if each.late else "muted" if self.is_muted(each.event) else None
        each.notice = self._announcer.start(event, self.now, self._snapshot(each), withheld)
        self.count += 1
        if not withheld:
            self.label = event.label
            if event.cue == FALLEN:
                self.reminders.follow(each.notice, event, self.now)
        return each.notice

    def _reconsider(self, each: _Open) -> None:
        if not each.notice or each.late or each.earlier or self.is_muted(each.event):
            return
        event = self._named(each.event)
        self.label = event.label or self.label
        # What was taken for a cat may turn out to be a person.
        if each.notice.withheld == "muted" or self._announcer.has_turned(each.notice, event, self.now):
            self._announcer.update(each.notice, event, self.now, self._snapshot(each))
        if event.cue == FALLEN:
            self.reminders.follow(each.notice, event, self.now)

    def _end(self, event: Event) -> bool:
        each = self._open.pop(event.id)
        each.event = event
        self._reconsider(each)
        notice = each.notice or self._start(each)
        stored = self._announcer.close(notice, self._whole(each), self.now)
        self.reminders.lose(notice)
        track = self._track(event)
        packets = each.recording.stop() if each.recording else []
        if each.earlier:  # the clip of the fall itself tells more
            self._clips.finish(self._announcer, notice, None, [])
        else:
            self._clips.finish(self._announcer, notice, track or event.parts[0], packets if track else [])
        return bool(stored and stored.usual)

    def _whole(self, each: _Open) -> Event:
        event = self._named(each.event)
        return continued(each.earlier, event) if each.earlier else event

    def _snapshot(self, each: _Open) -> bytes | None:
        """Of the peak so far, or of the latest moment if the footage no longer reaches that."""
        try:
            if track := self._track(each.event):
                time = max(reversed(track.track), key=lambda point: point.score).time
                found = (snapshot(track, at, self._footage.since(at)) for at in (time, track.end))
                return next(filter(None, found), None)
        except Exception as error:  # an alert without a picture is far better than none
            log_fault(f"{self._announcer.store.name}: making a snapshot", error)
        return None

    def _track(self, event: Event) -> Part | None:
        """The event as one part on the footage's clock, as far as it lies in this run at its present size."""
        points, last = [], event.parts[-1]
        for part in event.parts:
            shift = self._placing(part.source).footage
            if shift is not None and part.size == last.size:
                points += [replace(point, time=point.time + shift) for point in part.track]
        return replace(last, start=points[0].time, end=points[-1].time, track=points) if points else None

    def _placing(self, source: str) -> Placing:
        if source not in self._placings:  # a warm-up can span a restart
            unix = None
            with suppress(Exception):
                stored = self._announcer.store.sources.named(source)
                unix = stored.unix_time() if stored else float(source)  # as version 0.1 named its sources
            self.place(source, Placing(unix or self.now.timestamp(), None))
        return self._placings[source]

    def _age(self, event: Event) -> float:
        return self.now.timestamp() - self._placing(event.parts[-1].source).unix - event.parts[-1].end

    def _named(self, event: Event) -> Event:
        camera, first = self._announcer.store.name, event.parts[0]
        began = time_of_day(self._placing(first.source).unix + first.start, self.zone)
        parts = [replace(part, source=camera) for part in event.parts]
        return replace(event, source=camera, parts=parts, time_of_day=began)
