"""The one decoder: compressed packets in, frames out, for files and for live streams."""

from dataclasses import dataclass
from typing import cast

import av
from av.video.codeccontext import VideoCodecContext

from oddwatch.video.frame import MOST_PIXELS, Frame, Orientation
from oddwatch.video.intra_refresh import RefreshMonitor

_MOST_HALVINGS = 3  # that the JPEG decoder can do for free
_PROGRESSIVE = {0, 1}  # FFmpeg's field orders "unknown" and "progressive"
_INTRA_REFRESH_CODECS = {"h264", "hevc"}


@dataclass(frozen=True)
class StreamFormat:
    """What it takes to decode a stream's packets after its container has closed."""

    codec: str
    extradata: bytes | None
    size: tuple[int, int]
    pixel_format: str | None

    @classmethod
    def of(cls, stream: av.VideoStream | VideoCodecContext) -> "StreamFormat":
        codec = stream if isinstance(stream, VideoCodecContext) else stream.codec_context
        pixel_format = codec.format.name if codec.format else None
        return cls(codec.name, codec.extradata, (codec.width, codec.height), pixel_format)

    def new_context(self) -> VideoCodecContext:
        codec = cast(VideoCodecContext, av.CodecContext.create(self.codec, "r"))
        codec.extradata, codec.thread_count = self.extradata, 1
        codec.width, codec.height = self.size
        if self.pixel_format:  # a webcam's raw pictures do not say what they are
            codec.pix_fmt = self.pixel_format
        return codec


class Decoder:
    """Decodes one stream, which may be joined at any packet. It gives no picture until one is whole.

    Args:
        codec: A stream's own context, not yet used, or the format from which to make one.
        pixel_aspect: The stream's `sample_aspect_ratio`.
        orientation: How to set pictures upright. By default it is read from the first, but only the stream's
            own context knows what the container says about it.
        longest_side: A promise that no larger picture will be asked of the frames, which allows short cuts.
        threads: Each thread past the first delays the output by a frame.
        deblock: False skips the deblocking filter, which is quicker and changes pixels slightly.
    """

    def __init__(
        self,
        codec: VideoCodecContext | StreamFormat,
        pixel_aspect: float = 1.0,
        orientation: Orientation | None = None,
        *,
        longest_side: int | None = None,
        threads: int = 1,
        deblock: bool = True,
    ) -> None:
        self.context = codec.new_context() if isinstance(codec, StreamFormat) else codec
        self.orientation = orientation
        self.interlaced = self.context.field_order not in _PROGRESSIVE
        self.number = 0
        """The number of the next frame that `decode` gives."""
        self.damaged = 0
        """Packets and pictures that `decode` has found damaged."""
        self._format, self._pixel_aspect = StreamFormat.of(self.context), pixel_aspect
        self._halvings = self._free_halvings(longest_side)
        self._refresh: RefreshMonitor | None = None
        self._started = self._refreshed = False
        self._key_frames = 0
        options = {"max_pixels": str(MOST_PIXELS), "lowres": str(self._halvings)}
        if self._format.codec == "mjpeg":
            options["err_detect"] = "explode"  # or it would pass a half-decoded picture as intact
        if self._format.codec == "hevc":
            options["flags2"] = "+showall"  # or it waits for a key frame, which intra refresh never sends
        if not deblock:
            options["skip_loop_filter"] = "all"
        self.context.options = options
        self.context.thread_type, self.context.thread_count = "AUTO", threads

    def decode(self, packet: av.Packet | None) -> list[Frame]:
        """The frames that come out after `packet`, timed by their own timestamps. None gives the last."""
        if packet is not None and not (self._started or packet.is_keyframe or self._may_refresh()):
            return []
        pictures = self.pictures(packet)
        if pictures is None:
            self.damaged += self._started
            return []
        frames = []
        for picture in pictures:
            self.damaged += self.is_corrupt(picture)
            if picture.pts is not None:
                frames.append(self.frame(picture, self.number, self._seconds(picture.pts, packet)))
                self.number += 1
        return frames

    def reset(self) -> None:
        """Forget all pictures, as when packets have been left out."""
        self.context.flush_buffers()
        self._refresh, self._started, self._refreshed = None, False, False

    def pictures(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        """As `decode`, for callers that number and time the pictures. None if the packet is damaged."""
        if self._refresh and packet is not None:
            self._refresh.send(packet)
        try:
            decoded = self.context.decode(packet)
        except (av.FFmpegError, OSError):
            return None
        return [picture for picture in decoded if self._is_whole(picture)]

    def is_corrupt(self, picture: av.VideoFrame) -> bool:
        # FFmpeg marks every picture that descends from a missing one, even after intra refresh.
        return picture.is_corrupt and not self._refreshed

    def frame(self, picture: av.VideoFrame, number: int, time: float) -> Frame:
        self.orientation = self.orientation or Orientation.of(picture)
        size = (picture.width, picture.height)
        if self._halvings:
            size, stored = (size[0] << self._halvings, size[1] << self._halvings), self._format.size
            if all(0 <= now - full < 1 << self._halvings for now, full in zip(size, stored, strict=True)):
                size = stored  # halving rounds up
        return Frame(picture, number, time, self._pixel_aspect, self.orientation, size)

    def _seconds(self, ticks: int, packet: av.Packet | None) -> float:
        if packet is not None:  # pictures that are drained do not know their time base
            self._time_base = packet.time_base
        return float(ticks * self._time_base)

    def _may_refresh(self) -> bool:
        """A stream that has sent a second key frame will send a third, which is cheaper to wait for."""
        return self._format.codec in _INTRA_REFRESH_CODECS and self._key_frames < 2

    def _is_whole(self, picture: av.VideoFrame) -> bool:
        if picture.key_frame:
            self._key_frames += self._format.codec != "h264"  # H.264 calls the start of a refresh one too
            self._refresh, self._refreshed = None, False
        elif not self._started and self._format.codec == "hevc" and picture.is_corrupt:
            self._refresh = self._refresh or RefreshMonitor(self._format.new_context())
            if not self._refresh.is_whole(picture):
                return False
            self._refresh, self._refreshed = None, True
            picture.key_frame = True  # type: ignore[misc]  # nothing before it is needed any more
        self._started = True
        return True

    def _free_halvings(self, longest_side: int | None) -> int:
        if not longest_side or self._format.codec != "mjpeg" or self.interlaced:
            return 0
        return min(max(1, max(self._format.size) // longest_side).bit_length() - 1, _MOST_HALVINGS)


def packet_of(data: bytes) -> av.Packet:
    """A packet with a copy of `data`. Decoders read a little past the end, so FFmpeg must allocate it."""
    packet = av.Packet(len(data))
    packet.update(data)
    return packet
