"""The last half minute of a camera, from which snapshots and clips are made."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import cast

import av

from oddwatch.video.decoder import StreamFormat
from oddwatch.video.frame import Frame
from oddwatch.video.streams.packets import (
    BUFFER_BYTES,
    BUFFER_SECONDS,
    TICK,
    Connection,
    Packet,
    PacketBuffer,
    Recording,
)

Size = tuple[int, int]

_LONGEST_GROUP = 12.0  # seconds without a key frame after which the camera's own packets will not do
_COPY_RATE = 15  # frames a second, at most
_COPY_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "22", "g": str(_COPY_RATE)}


class Footage:
    """The camera's own packets cost nothing to keep, but can be decoded again only from a key frame.

    Where key frames are rare or absent, or the packets are too large for the buffer, as a raw webcam's
    are, a small copy of each decoded frame is encoded and kept as well.

    Args:
        copy_size: The size of the copies, given that of the pictures.
        always_copy: For frames that do not come from `packets`.
    """

    def __init__(self, copy_size: Callable[[Size], Size], always_copy: bool = False) -> None:
        self.packets = PacketBuffer()
        self._copies = PacketBuffer()
        self._copy_size = copy_size
        self._copying = self._only_copies = always_copy
        self._connection: Connection | None = None
        self._has_key, self._last_key = False, 0.0
        self._measured_from, self._measured_bytes = 0.0, 0
        self._encoder: tuple[av.VideoCodecContext, Connection] | None = None
        self._copied_at = -math.inf

    def note(self, packet: Packet) -> None:
        """Call this with each packet that is taken from `packets`."""
        if packet.key or packet.connection is not self._connection:
            self._connection, self._has_key, self._last_key = packet.connection, packet.key, packet.time
        if packet.time - self._measured_from > BUFFER_SECONDS / 2:
            self._measured_from, self._measured_bytes = packet.time, 0
        self._measured_bytes += len(packet.data)
        self._only_copies |= (
            self._measured_bytes > BUFFER_BYTES / 2 or packet.connection.format.codec == "rawvideo"
        )
        self._copying |= self._only_copies or packet.time - self._last_key > _LONGEST_GROUP

    def add(self, frame: Frame, time: float) -> None:
        """Call this with each decoded frame, and its time on the clock of the packets."""
        self._copying |= not self._has_key  # it was joined between key frames, and has none to go back to
        if not self._copying or time - self._copied_at < 0.9 / _COPY_RATE:
            return
        self._copied_at, size = time, self._copy_size(frame.size)
        if self._encoder is None or self._encoder[1].format.size != size:
            self._encoder = _encoder(size), Connection(StreamFormat("h264", None, size, None))
        picture = av.VideoFrame.from_ndarray(frame.yuv(*size), "yuv420p")
        picture.pts, picture.time_base = round(time / TICK), TICK
        for packet in self._encoder[0].encode(picture):
            self._copies.add(Packet(self._encoder[1], bytes(packet), packet.is_keyframe, time, 0), False)

    def since(self, time: float) -> list[Packet]:
        """Packets that can be decoded, from `time` or as near to it as they reach."""
        return self._reaching(time).since(time)

    def record(self, since: float) -> Recording:
        return self._reaching(since).start_recording(since)

    def _reaching(self, time: float) -> PacketBuffer:
        if not self._copying:
            return self.packets
        own, copies = self.packets.since(time), self._copies.since(time)
        own_reach_further = own and (not copies or (time < copies[0].time and own[0].time < copies[0].time))
        return self.packets if own_reach_further and not self._only_copies else self._copies


def _encoder(size: Size) -> av.VideoCodecContext:
    encoder = cast(av.VideoCodecContext, av.CodecContext.create("libx264", "w"))
    encoder.width, encoder.height = size
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", TICK, 1
    encoder.framerate, encoder.options = Fraction(_COPY_RATE), _COPY_OPTIONS
    return encoder
