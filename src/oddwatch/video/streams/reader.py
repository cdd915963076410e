"""Keeps one camera connected and puts its packets in a buffer. It decodes nothing, so it is never behind."""

import threading
import time
from pathlib import Path

import av

from oddwatch.addresses import scheme_of
from oddwatch.errors import OddwatchError
from oddwatch.logs import cause
from oddwatch.video.frame import MOST_PIXELS, check_size
from oddwatch.video.opening import LENIENT, declared_end, open_video
from oddwatch.video.streams.packets import Connection, Packet, PacketBuffer

_SILENCE = 10.0  # seconds without a picture after which a connection is given up
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 10.0  # seconds between attempts
_LONGEST_STEP = 5.0  # seconds; timestamps that jump further than this are not believed


class StreamClock:
    """Lays a camera's timestamps, which restart, jump or are missing, on one clock that runs on."""

    def __init__(self) -> None:
        self.latest = 0.0
        self._arrived: float | None = None
        self.stamp: float | None = None
        self._offset = 0.0

    def restart(self) -> None:
        self.stamp = None

    def place(self, stamp: float | None, arrived: float) -> float:
        if stamp is None or self.stamp is None or not 0 < abs(stamp - self.stamp) <= _LONGEST_STEP:
            waited = 0.0 if self._arrived is None else max(arrived - self._arrived, 0.001)
            self._offset = self.latest + waited - (stamp or 0.0)
        placed = round((stamp or 0.0) + self._offset, 6)
        self.stamp, self._arrived, self.latest = stamp, arrived, max(self.latest, placed)
        return placed


def is_file(address: str) -> bool:
    return scheme_of(address) is None and not _is_webcam(address)


def _is_webcam(address: str) -> bool:
    return address.startswith(("/dev/video", "/dev/v4l/"))


def _open(address: str) -> tuple[av.container.InputContainer, av.VideoStream]:
    if is_file(address):
        return open_video(Path(address))
    options = {"analyzeduration": "1000000", "fpsprobesize": "0"}  # start within a second
    if scheme_of(address) in {"rtsp", "rtsps"}:
        # TCP loses no packets and opens no ports. Without sound, a stalled picture is a silent stream.
        options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    kind = "v4l2" if _is_webcam(address) else None
    container = av.open(address, "r", kind, container_options=options, timeout=_SILENCE, **LENIENT)
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise OddwatchError("it holds no video that can be decoded")
    return container, container.streams.video[0]


class Reader:
    """A file is read once, at its own pace. Anything else is opened again for ever."""

    def __init__(self, address: str, buffer: PacketBuffer, stopping: threading.Event) -> None:
        self.problem: str | None = None
        """Why the camera is not being read."""
        self.is_file = is_file(address)
        self.finished = False
        self.connections = 0
        self.connected_at = 0.0
        self.packets = 0
        self._address = address
        self._buffer = buffer
        self._stopping = stopping
        self._clock = StreamClock()
        self._heard = 0.0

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
        self._heard = time.monotonic()
        try:
            container, stream = _open(self._address)
            with container:
                self._read(container, stream)
        except Exception as error:  # whatever a camera sends, the answer is to connect again
            return self._silence() or cause(error)
        return self._silence()

    def _silence(self) -> str | None:
        """FFmpeg has several names for a time-out, and sometimes takes it for the end."""
        return f"no picture for {_SILENCE:g} s" if time.monotonic() - self._heard >= _SILENCE else None

    def _read(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        connection = _describe(stream)
        paced = self.is_file or bool(container.duration)
        # FFmpeg makes up 25 frames a second for a camera that sends bare pictures.
        stamped = paced or not container.format.flags & av.format.Flags.no_timestamps.value  # type: ignore[operator]
        self._clock.restart()
        self.connections, self.connected_at = self.connections + 1, time.monotonic()
        zero = None
        for packet in container.demux():
            if self._stopping.is_set() or self._silence():
                return
            if packet.stream_index != stream.index or not packet.size:
                continue
            shown = self._clock.place(_stamp(packet) if stamped else None, time.monotonic())
            zero = time.monotonic() - shown if zero is None else zero
            if paced:
                self._stopping.wait(zero + shown - time.monotonic())
            self._heard, self.problem = time.monotonic(), None
            self.packets += 1
            self._buffer.add(Packet(connection, bytes(packet), packet.is_keyframe, shown, self._heard))
        if self.is_file:
            missing = (declared_end(container, stream) or 0) - (self._clock.stamp or 0)
            if missing > _LONGEST_STEP:
                raise OddwatchError(f"the file breaks off {missing:.0f} s before its end")


def _describe(stream: av.VideoStream) -> Connection:
    decoder = stream.codec_context
    decoder.thread_count = 1  # more would delay each frame; cameras already run side by side
    decoder.options = {"max_pixels": str(MOST_PIXELS)}
    size, pixels = (decoder.width, decoder.height), decoder.format.name if decoder.format else None
    check_size("the stream", *size)
    aspect = float(stream.sample_aspect_ratio or 1)
    return Connection(decoder, decoder.name, decoder.extradata, size, pixels, aspect)


def _stamp(packet: av.Packet) -> float | None:
    ticks = packet.dts if packet.pts is None else packet.pts
    return None if ticks is None or packet.time_base is None else float(ticks * packet.time_base)
