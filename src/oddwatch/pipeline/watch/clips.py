"""Writes the clips of all cameras, one at a time, so that encoding never takes more than its share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import chain
from pathlib import Path

from oddwatch.app.review.clips import clip_size, thumbnail, write_clip
from oddwatch.atomic import replacing
from oddwatch.events.results import Part
from oddwatch.logs import log, log_fault
from oddwatch.pipeline.watch.announcer import Announcer, Notice
from oddwatch.video.streams.packets import Packet
from oddwatch.video.streams.replay import frame_at, replay

BEFORE, AFTER = 5.0, 2.0  # seconds of a clip round its event
_MOST_WAITING = 384 * 2**20  # bytes of packets


def snapshot(track: Part, time: float, packets: list[Packet]) -> bytes | None:
    """The picture at `time` with the subject's box, if the packets reach it."""
    frame = frame_at(packets, time)
    return thumbnail(frame, clip_size(frame.size), track) if frame else None


class ClipExporter:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "clips")
        self._lock = threading.Lock()
        self._waiting = 0

    def finish(self, announcer: Announcer, notice: Notice, track: Part | None, packets: list[Packet]) -> None:
        """Write the event's clip soon, and then announce its end.

        `track` is on the clock of the packets. Without one, the event keeps the files that it has.
        """
        size = sum(len(packet.data) for packet in packets)
        with self._lock:
            if self._waiting + size > _MOST_WAITING:
                log.warning("event %d gets no clip: too many are waiting", notice.record.event.id)
                packets, size = [], 0
            self._waiting += size
        self._thread.submit(self._finish, announcer, notice, track, packets, size)

    def wait(self) -> None:
        """Until the clips so far are written."""
        self._thread.submit(lambda: None).result()

    def _finish(
        self, announcer: Announcer, notice: Notice, track: Part | None, packets: list[Packet], size: int
    ) -> None:
        picture, number = None, notice.record.event.id
        try:
            if track:
                picture = snapshot(
                    track, max(reversed(track.track), key=lambda point: point.score).time, packets
                )
                if not _write(announcer, notice, track, packets) and not notice.record.late:
                    log.warning("event %d gets no clip: its footage is no longer at hand", number)
        except Exception as error:
            log_fault(f"writing the clip of event {number}", error)
        with self._lock:
            self._waiting -= size
        with announcer.shared.faults.caught(f"{announcer.store.name}: ending an event"):
            announcer.end(notice, picture)


def _write(announcer: Announcer, notice: Notice, track: Part, packets: list[Packet]) -> bool:
    frames = replay(packets, track.start - BEFORE, track.end + AFTER)
    first, zero = next(frames, None), (notice.record.began or 0) - track.start
    if first is None or first.time > track.end:
        return False

    def caption(_: Part, time: float) -> tuple[str, str]:
        return (
            announcer.store.name,
            f"{datetime.fromtimestamp(zero + time, announcer.zone):%Y-%m-%d %H:%M:%S}",
        )

    with replacing(announcer.shared.folder.prepare(announcer.file_name(notice.record, ".mp4"))) as draft:
        write_clip(Path(draft.name), [(track, chain([first], frames))], clip_size(track.size), caption)
    return True
