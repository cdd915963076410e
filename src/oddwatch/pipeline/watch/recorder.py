"""Follows one camera's events from the detector to the database, with their pictures."""

import time
from dataclasses import replace

from oddwatch.alerts.target import time_of_day
from oddwatch.events.results import Event, Update
from oddwatch.logs import log_fault
from oddwatch.pipeline.watch.announcer import Announcer
from oddwatch.pipeline.watch.clips import BEFORE, ClipWriter, snapshot
from oddwatch.store.live.events import Record
from oddwatch.video.streams.packets import Packet, PacketBuffer, Recording

_STALE = 10.0  # seconds; an event that was over so long before it was found raises no alert


class Recorder:
    def __init__(self, camera: str, buffer: PacketBuffer, announcer: Announcer, clips: ClipWriter) -> None:
        self.source = ""
        """The detector's name for this run: the Unix time of its first packet.

        Warm-up can span a restart, and this dates the events that are then found in the earlier footage.
        """
        self.count = 0
        self._camera, self._buffer, self._announcer, self._clips = camera, buffer, announcer, clips
        self._zero = 0.0
        self._open: dict[int, tuple[Record, Recording | None]] = {}

    @property
    def unusual(self) -> bool:
        return any(not record.late for record, _ in list(self._open.values()))

    def set_clock(self, packet: Packet) -> None:
        """Done for every packet, since over months a camera's clock drifts from ours."""
        self._zero = time.time() - (time.monotonic() - packet.arrived) - packet.time
        self.source = self.source or f"{self._zero:.3f}"

    def take(self, update: Update) -> list[Record]:
        """Returns the events that ended."""
        over = {event.id: event for event in update.ended}
        for event in update.started:
            whole = over.get(event.id)
            late = whole is not None and time.time() - self._unix(whole, whole.end) > _STALE
            try:
                self._start(event, late)
            except Exception as error:  # a full disk must not cost the model or the other events
                log_fault(f"{self._camera}: storing an event", error)
        return [self._end(event) for event in update.ended if event.id in self._open]

    def abandon(self) -> None:
        """End the open events as they stood, because the detector that raised them is gone."""
        while self._open:
            record, recording = self._open.popitem()[1]
            self._clips.finish(record, self._stop(recording))

    def _start(self, event: Event, late: bool) -> None:
        began, current = self._unix(event, event.start), event.source == self.source
        picture = snapshot(event, self._buffer.since(event.peak_time)) if current and not late else None
        record = self._announcer.start(self._named(event, began), began, late, picture)
        self._open[event.id] = record, self._buffer.start_recording(event.start - BEFORE) if current else None
        self.count += 1

    def _end(self, event: Event) -> Record:
        record, recording = self._open.pop(event.id)
        packets = self._stop(recording)
        whole = self._named(event, record.began + event.start - record.event.start)
        record = self._announcer.events.change(record.event.id, event=whole) or record
        self._clips.finish(record, packets)
        return record

    def _stop(self, recording: Recording | None) -> list[Packet]:
        return self._buffer.stop_recording(recording) if recording else []

    def _unix(self, event: Event, seconds: float) -> float:
        return (self._zero if event.source == self.source else float(event.source)) + seconds

    def _named(self, event: Event, began: float) -> Event:
        parts = [replace(part, source=self._camera) for part in event.parts]
        return replace(event, source=self._camera, parts=parts, time_of_day=time_of_day(began))
