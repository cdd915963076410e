"""A file's video packets in the order of storage, with every sign of loss that the container gives."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from oddwatch.errors import OddwatchError
from oddwatch.video.coded import CodedFrame
from oddwatch.video.digests import Digest, RunningDigest
from oddwatch.video.opening import format_name, is_padded, open_video

# Formats that stamp frames in the order of storage, whatever the order in which they are shown.
_STAMPED_AS_STORED = {"avi", "mpeg", "dhav", "hxvs", "asf"}
# Bytes that an intact file of each format may have between one packet and the next.
_PADDING = {"matroska": 256, "flv": 256, "dhav": 256, "mpeg": 4096, "mpegts": 65536}
_TRANSPORT_PACKET_LENGTHS = (188, 192, 204)
# HEVC has runs of zeros only as filling at the end of a unit, but its decoder accepts a blanked sector.
_ZEROS = bytes(16)
_ZEROS_INSIDE = re.compile(b"\0{16}[^\0\1]")


def digests(path: Path, track: int | None) -> Iterator[Digest]:
    """Of a file's first packet, its first two, and so on. Nothing is decoded. None if it cannot be opened."""
    with suppress(OddwatchError):
        container, stream = open_video(path, track)
        with container:
            digest = RunningDigest()
            for coded in Demuxer(container, stream).frames():
                assert isinstance(coded.data, av.Packet)
                yield digest.add(coded.data)


class Demuxer:
    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container, self._stream = container, stream
        self.format = format_name(container)
        self.stamps_show_order = self.format not in _STAMPED_AS_STORED
        self.first_byte: int | None = None
        self.last_byte = 0
        """Where the latest packet of any track ended."""
        self.last_second = float("-inf")
        """The timestamp at which the latest packet of any track ended."""
        self.digest = RunningDigest()
        self._ticks = {track.index: float(track.time_base or 0) for track in container.streams}
        self._escapes_zeros = stream.codec_context.name == "hevc"
        self._latest_position = 0
        if self.format in {"mov", "avi"}:  # their index accounts for everything
            for track in container.streams:
                track.discard = Discard.default if track.index == stream.index else Discard.all

    def frames(self) -> Iterator[CodedFrame]:
        """From wherever the file now stands to its end."""
        recent: deque[CodedFrame] = deque()
        for coded in self._unchecked_frames():
            recent.append(coded)
            if len(recent) > 2:
                yield self._check(recent.popleft(), recent)
        if recent and self._ends_inside_a_packet():
            recent[-1].damaged = True
        while recent:
            yield self._check(recent.popleft(), recent)

    def _ends_inside_a_packet(self) -> bool:
        size = self._container.size or 0
        spans = (size, size - self._latest_position)  # a recorder may put a header of its own in front
        if self.format != "mpegts" or is_padded(self._container):
            return False
        return all(span % n for span in spans for n in _TRANSPORT_PACKET_LENGTHS)

    def _unchecked_frames(self) -> Iterator[CodedFrame]:
        padding, index = _PADDING.get(self.format), self._stream.index
        order = skipped = 0
        for packet, gap in self._packets():
            skipped += gap if padding and gap > padding else 0
            if packet.stream_index == index:
                self.digest.add(packet)
                stamp = self._stamp(packet)
                yield CodedFrame(packet, order, packet.is_keyframe, stamp, None, packet.is_discard, skipped)
                order, skipped = order + 1, 0

    def _stamp(self, packet: av.Packet) -> int | None:
        # FFmpeg takes the one timestamp of an HXVS packet for when it is shown, and makes up the other.
        return packet.pts if self.stamps_show_order or self.format == "hxvs" else packet.dts

    def _packets(self) -> Iterator[tuple[av.Packet, int]]:
        """The packets of all tracks, each with the count of bytes passed over before it."""
        previous = None
        for packet in self._packets_past_errors():
            position, gap = packet.pos, 0
            if position is not None and position != previous:  # packets laced together share a position
                gap = 0 if previous is None else position - self.last_byte
                self.last_byte = max(self.last_byte, position) if previous else position
                self.first_byte = position if self.first_byte is None else self.first_byte
                previous = self._latest_position = position
            self.last_byte += packet.size
            stamp = self._stamp(packet)
            if stamp is not None:
                end = (stamp + (packet.duration or 0)) * self._ticks[packet.stream_index]
                self.last_second = max(self.last_second, end)
            yield packet, gap

    def _packets_past_errors(self) -> Iterator[av.Packet]:
        # After an error most demuxers search on by some kilobytes, but some stay where they are.
        for _ in range(100 + (self._container.size or 0) // 16384):
            try:
                yield from (packet for packet in self._container.demux() if packet.size)
                return
            except av.FFmpegError:
                continue
            except IndexError:  # PyAV, at the end of a file in which a track turned up late
                return

    def _check(self, coded: CodedFrame, following: deque[CodedFrame]) -> CodedFrame:
        assert isinstance(coded.data, av.Packet)
        if coded.data.is_corrupt:
            # Transport streams that were joined end to end lose count too, but have lost nothing.
            if self.format == "mpegts" and any(later.key for later in following):
                coded.skipped_bytes += 1
            else:
                coded.damaged = coded.after_loss = True
        if self._escapes_zeros and _ZEROS in (data := bytes(coded.data)) and _ZEROS_INSIDE.search(data):
            self._escapes_zeros = coded.order > 0  # in the very first frame, it is a camera's habit
            coded.damaged |= self._escapes_zeros
        return coded
