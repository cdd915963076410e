"""Compressed frames, and the bounded buffer that lies between a camera's reader and everything else."""

import threading
from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction

import av

from oddwatch.video.decoder import StreamFormat, packet_of
from oddwatch.video.frame import Orientation

TICK = Fraction(1, 1_000_000)
BUFFER_SECONDS = 30.0
BUFFER_BYTES = 48 * 2**20
_LONGEST_BACKLOG = 30.0  # seconds
_RECORDING_SECONDS = 60.0
_RECORDING_BYTES = 96 * 2**20


@dataclass(eq=False)
class Connection:
    """One unbroken reading of a camera, with what is needed to decode its packets after it has closed."""

    format: StreamFormat
    pixel_aspect: float = 1.0
    context: av.VideoCodecContext | None = None
    """The stream's own, until the analysis takes it. Buffered packets must not keep its pictures alive."""
    orientation: Orientation | None = None
    """Known once the first picture has been decoded."""


@dataclass(frozen=True, slots=True)
class Packet:
    connection: Connection
    data: bytes
    key: bool
    time: float
    """When it is shown, in seconds since the watch first read this camera."""
    due: float
    """When it arrived, by `time.monotonic`; or would have, if the stream did not come in segments."""

    def for_ffmpeg(self) -> av.Packet:
        packet = packet_of(self.data)
        packet.pts, packet.time_base, packet.is_keyframe = round(self.time / TICK), TICK, self.key
        return packet


@dataclass(eq=False)
class Recording:
    """Packets kept for one clip. It stops growing at a fixed length and size."""

    buffer: "PacketBuffer"
    since: float
    packets: list[Packet] = field(default_factory=list)
    size: int = 0

    def add(self, packet: Packet) -> None:
        if packet.time - self.since <= _RECORDING_SECONDS and self.size <= _RECORDING_BYTES:
            self.packets.append(packet)
            self.size += len(packet.data)

    def stop(self) -> list[Packet]:
        self.buffer.stop_recording(self)
        return self.packets


class PacketBuffer:
    """The last seconds of a camera. Adding never waits: what was not read in time is counted and lost."""

    def __init__(self) -> None:
        self._arrival = threading.Condition()
        self._recent: deque[Packet] = deque()
        self._size = 0
        self._unread = 0
        self._lost = 0
        self._recordings: list[Recording] = []

    def add(self, packet: Packet, to_be_read: bool = True) -> None:
        with self._arrival:
            self._recent.append(packet)
            self._size += len(packet.data)
            self._unread += to_be_read
            # A whole segment can come at once, so age counts from the packet that is being read.
            reading = self._recent[-max(self._unread, 1)].time
            oldest = max(reading, packet.time - _LONGEST_BACKLOG) - BUFFER_SECONDS
            while len(self._recent) > 1 and (self._size > BUFFER_BYTES or self._recent[0].time < oldest):
                self._size -= len(self._recent.popleft().data)
            if self._unread > len(self._recent):
                self._lost += self._unread - len(self._recent)
                self._unread = len(self._recent)
            for recording in self._recordings:
                recording.add(packet)
            self._arrival.notify()

    def next(self, timeout: float) -> tuple[Packet | None, int]:
        """The oldest unread packet, if one comes in time, and how many were lost just before it."""
        with self._arrival:
            if not self._arrival.wait_for(lambda: self._unread, timeout):
                return None, 0
            packet, lost = self._recent[-self._unread], self._lost
            self._unread -= 1
            self._lost = 0
            return packet, lost

    def since(self, time: float) -> list[Packet]:
        """From the last key frame at or before `time`, or else from the oldest that is left."""
        with self._arrival:
            packets = list(self._recent)
        keys = [index for index, packet in enumerate(packets) if packet.key]
        if not keys:
            return []
        return packets[max((index for index in keys if packets[index].time <= time), default=keys[0]) :]

    def start_recording(self, since: float) -> Recording:
        with self._arrival:
            packets = self.since(since)
            recording = Recording(self, max(since, packets[0].time) if packets else since)
            for packet in packets:
                recording.add(packet)
            self._recordings.append(recording)
            return recording

    def stop_recording(self, recording: Recording) -> None:
        with self._arrival:
            self._recordings.remove(recording)
