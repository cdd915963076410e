"""Compressed frames, and the bounded buffer that lies between a camera's reader and everything else."""

import threading
from collections import deque
from dataclasses import dataclass, field

import av

from oddwatch.video.frame import Turn

_BUFFER_SECONDS = 30.0
_BUFFER_BYTES = 48 * 2**20
_RECORDING_SECONDS = 60.0
_RECORDING_BYTES = 96 * 2**20


@dataclass(eq=False)
class Connection:
    """One unbroken reading of a camera, with what is needed to decode its packets after it has closed."""

    decoder: av.VideoCodecContext | None
    """The stream's own, until the analysis takes it. Buffered packets must not keep its pictures alive."""
    codec: str
    extradata: bytes | None
    size: tuple[int, int]
    pixel_format: str | None
    pixel_aspect: float
    turn: Turn | None = None
    """Known once the first picture has been decoded."""


@dataclass(frozen=True, slots=True)
class Packet:
    connection: Connection
    data: bytes
    key: bool
    time: float
    """When it is shown, in seconds since the watch first read this camera."""
    arrived: float
    """By `time.monotonic`."""


@dataclass(eq=False)
class Recording:
    """Packets kept for one clip. It stops growing at a fixed length and size."""

    since: float
    packets: list[Packet] = field(default_factory=list)
    size: int = 0

    def add(self, packet: Packet) -> None:
        if packet.time - self.since <= _RECORDING_SECONDS and self.size <= _RECORDING_BYTES:
            self.packets.append(packet)
            self.size += len(packet.data)


class PacketBuffer:
    """The last seconds of a camera. Adding never waits: what was not read in time is counted and lost."""

    def __init__(self) -> None:
        self._arrival = threading.Condition()
        self._recent: deque[Packet] = deque()
        self._size = 0
        self._unread = 0
        self._lost = 0
        self._recordings: list[Recording] = []

    def add(self, packet: Packet) -> None:
        with self._arrival:
            self._recent.append(packet)
            self._size += len(packet.data)
            self._unread += 1
            while len(self._recent) > 1 and (
                self._size > _BUFFER_BYTES or packet.time - self._recent[0].time > _BUFFER_SECONDS
            ):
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
            recording = Recording(max(since, packets[0].time) if packets else since)
            for packet in packets:
                recording.add(packet)
            self._recordings.append(recording)
            return recording

    def stop_recording(self, recording: Recording) -> list[Packet]:
        with self._arrival:
            self._recordings.remove(recording)
        return recording.packets
