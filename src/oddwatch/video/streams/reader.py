"""Keeps one camera connected and puts its packets in a buffer. It decodes nothing, so it is never behind."""

import math
import threading
import time
import zlib

import av

from oddwatch.errors import OddwatchError
from oddwatch.logs import cause
from oddwatch.video.decoder import StreamFormat
from oddwatch.video.frame import check_size
from oddwatch.video.opening import declared_end
from oddwatch.video.streams.opening import StreamOpener
from oddwatch.video.streams.packets import Connection, Packet, PacketBuffer

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 10.0  # seconds between attempts
_LONGEST_STEP = 5.0  # seconds; timestamps that jump further than this are not believed
_DELAY_WINDOW = 30.0  # seconds
_REMEMBERED = 8192  # packets of a segmented stream, which may be offered again
_LONGEST_SEGMENT = 30.0  # seconds


class StreamClock:
    """Lays a camera's timestamps, which restart, jump or are missing, on one clock that runs on."""

    def __init__(self) -> None:
        self.latest = 0.0
        self._arrived: float | None = None
        self.stamp: float | None = None
        self._offset = 0.0
        self._origins, self._window_ends = (math.inf, math.inf), -math.inf

    @property
    def origin(self) -> float:
        """The monotonic time of second 0, going by the least delayed of the recent packets."""
        return min(self._origins)

    def restart(self) -> None:
        self.stamp = None

    def arrive(self, placed: float, arrived: float) -> None:
        """Done for every packet, since over months a camera's clock drifts from ours."""
        earlier, present = self._origins
        if arrived > self._window_ends:
            earlier, present, self._window_ends = present, math.inf, arrived + _DELAY_WINDOW
        self._origins = earlier, min(present, arrived - placed)

    def place(self, stamp: float | None, arrived: float) -> float:
        if stamp is None or self.stamp is None or not 0 < abs(stamp - self.stamp) <= _LONGEST_STEP:
            waited = 0.0 if self._arrived is None else max(arrived - self._arrived, 0.001)
            self._offset = self.latest + waited - (stamp or 0.0)
        placed = round((stamp or 0.0) + self._offset, 6)
        self.stamp, self._arrived, self.latest = stamp, arrived, max(self.latest, placed)
        return placed


class Reader:
    """A file is read once, at its own pace. Anything else is opened again for ever."""

    def __init__(self, opener: StreamOpener, buffer: PacketBuffer, stopping: threading.Event) -> None:
        self.problem: str | None = None
        """Why the camera is not being read."""
        self.is_file = opener.is_file
        self.finished = False
        self.connections = 0
        self.connected_at = 0.0
        self.packets = 0
        self.heard = 0.0
        """When the latest packet came, or the latest attempt began."""
        self.clock = StreamClock()
        self._opener, self._buffer, self._stopping = opener, buffer, stopping
        self._seen: dict[tuple[int | None, int], None] = {}

    def run(self) -> None:
        wait = _FIRST_WAIT
        while not self._stopping.is_set():
            before, began = self.packets, time.monotonic()
            problem = self._attempt()
            if self._stopping.is_set():
                return
            if self.is_file:
                self.problem, self.finished = problem, True
                return
            self.problem = problem or "the stream ended"
            worked = self.packets - before > 1 and time.monotonic() - began > 1
            wait = _FIRST_WAIT if worked else min(2 * wait, _LONGEST_WAIT)
            self._stopping.wait(wait)

    def _attempt(self) -> str | None:
        """Read until the stream ends. Returns what went wrong, if anything did."""
        self.heard = time.monotonic()
        try:
            container, stream = self._opener.open()
            with container:
                self._read(container, stream)
        except Exception as error:  # whatever a camera sends, the answer is to connect again
            return self._silence() or cause(error)
        return self._silence()

    def _silence(self) -> str | None:
        """FFmpeg has several names for a time-out, and sometimes takes it for the end."""
        patience = self._opener.patience
        return f"no picture for {patience:g} s" if time.monotonic() - self.heard >= patience else None

    def _read(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        connection, segmented = _describe(stream), self._opener.segmented
        if segmented and container.duration and self.packets:
            return  # a playlist that has been closed would be played again from its start
        paced = self.is_file or bool(container.duration)
        # FFmpeg makes up 25 frames a second for a camera that sends bare pictures.
        bare = container.format.flags & av.format.Flags.no_timestamps.value  # type: ignore[operator]
        self.clock.restart()
        self.connections, self.connected_at = self.connections + 1, time.monotonic()
        zero, due, previous, repeating = None, 0.0, self.clock.latest, True
        for packet in container.demux():
            if self._stopping.is_set() or self._silence():
                return
            if packet.stream_index != stream.index or not packet.size:
                continue
            data = bytes(packet)
            repeating = segmented and self._has_seen(packet, data) and repeating
            if repeating:  # after connecting again, a playlist still lists segments that have been read
                continue
            shown = self.clock.place(
                _stamp(packet) if paced or segmented or not bare else None, time.monotonic()
            )
            zero = time.monotonic() - shown if zero is None else zero
            if paced:
                self._stopping.wait(zero + shown - time.monotonic())
            self.heard, self.problem = time.monotonic(), None
            self.clock.arrive(shown, self.heard)
            # A segment's frames come all at once, and there is time for them until the next.
            step, previous = self.clock.latest - previous, self.clock.latest
            due = min(max(due + step, self.heard), self.heard + _LONGEST_SEGMENT) if segmented else self.heard
            self.packets += 1
            self._buffer.add(Packet(connection, data, packet.is_keyframe, shown, due))
        if self.is_file:
            missing = (declared_end(container, stream) or 0) - (self.clock.stamp or 0)
            if missing > _LONGEST_STEP:
                raise OddwatchError(f"the file breaks off {missing:.0f} s before its end")

    def _has_seen(self, packet: av.Packet, data: bytes) -> bool:
        mark = packet.pts, zlib.crc32(data)
        if mark in self._seen:
            return True
        self._seen[mark] = None
        if len(self._seen) > _REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return False


def _describe(stream: av.VideoStream) -> Connection:
    described = StreamFormat.of(stream)
    check_size("the stream", *described.size)
    return Connection(described, float(stream.sample_aspect_ratio or 1), stream.codec_context)


def _stamp(packet: av.Packet) -> float | None:
    ticks = packet.dts if packet.pts is None else packet.pts
    return None if ticks is None or packet.time_base is None else float(ticks * packet.time_base)
