"""Writes the clips of all cameras, one at a time, so that encoding never takes more than its share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import chain
from pathlib import Path

from oddwatch.app.review.clips import clip_size, thumbnail, write_clip
from oddwatch.atomic import replacing
from oddwatch.events.results import Event, Part
from oddwatch.logs import log, log_fault
from oddwatch.pipeline.watch.announcer import Announcer
from oddwatch.store.live.events import Record
from oddwatch.video.streams.decoding import frame_at, replay
from oddwatch.video.streams.packets import Packet

BEFORE, AFTER = 5.0, 2.0  # seconds of a clip round its event
_MOST_WAITING = 384 * 2**20  # bytes of packets


def snapshot(event: Event, packets: list[Packet]) -> bytes | None:
    """The event's peak with its box, if the packets reach back to it."""
    frame = frame_at(packets, event.peak_time)
    return thumbnail(frame, clip_size(frame.size), _peak_part(event)) if frame else None


class ClipWriter:
    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._thread = ThreadPoolExecutor(1, "clips")
        self._lock = threading.Lock()
        self._waiting = 0

    def finish(self, record: Record, packets: list[Packet]) -> None:
        """Write the event's clip soon, and then announce its end."""
        size = sum(len(packet.data) for packet in packets)
        with self._lock:
            if self._waiting + size > _MOST_WAITING:
                log.warning("event %d gets no clip: too many are waiting to be written", record.event.id)
                packets, size = [], 0
            self._waiting += size
        self._thread.submit(self._finish, record, packets, size)

    def close(self) -> None:
        self._thread.shutdown()

    def _finish(self, record: Record, packets: list[Packet], size: int) -> None:
        picture = None
        try:
            picture = snapshot(record.event, packets)
            self._write(record, packets)
        except Exception as error:
            log_fault(f"writing the clip of event {record.event.id}", error)
        with self._lock:
            self._waiting -= size
        try:
            self._announcer.end(record, picture)
        except Exception as error:
            log_fault(f"ending event {record.event.id}", error)

    def _write(self, record: Record, packets: list[Packet]) -> None:
        event, part = record.event, _peak_part(record.event)
        frames = replay(packets, event.start - BEFORE, event.end + AFTER)
        first = next(frames, None)
        if first is None or first.time > event.end:
            return

        def caption(_: Part, time: float) -> tuple[str, str]:
            return (
                event.source,
                f"{datetime.fromtimestamp(record.began + time - event.start):%Y-%m-%d %H:%M:%S}",
            )

        path = self._announcer.folder.prepare(self._announcer.clip_name(record))
        with replacing(path) as draft:
            write_clip(Path(draft.name), [(part, chain([first], frames))], clip_size(part.size), caption)


def _peak_part(event: Event) -> Part:
    return next(part for part in event.parts if part.start == event.start)
