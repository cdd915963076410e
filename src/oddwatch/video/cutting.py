"""Copies a stretch out of a video file, with its sound, without decoding or encoding anything."""

import heapq
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from oddwatch.errors import OddwatchError
from oddwatch.video.file_track import FileTrack
from oddwatch.video.opening import format_name, open_video
from oddwatch.video.stills import is_stills

# A cut stays in its source's kind of container if that can be written. Matroska takes nearly all else,
# and QuickTime the G.711 sound of cameras.
_SUFFIXES = {"avi": ".avi", "mpegts": ".ts", "mpeg": ".mpg", "h264": ".h264", "hevc": ".hevc", "asf": ".asf"}
_SOUND_LEAD = 1_000_000  # bytes by which sound may be stored ahead of its picture


class Cutter:
    """An open file; keep it for all cuts from that file. `fps` and `track` are as for reading."""

    def __init__(self, path: Path, fps: float | None = None, track: int | None = None) -> None:
        if is_stills(path):
            raise OddwatchError(f"{path}: a folder of images has no video to cut")
        self._path = path
        self._track = FileTrack(path, fps, track, seekable=True)

    def close(self) -> None:
        self._track.close()

    def cut(self, start: float, end: float, stem: Path) -> Path:
        """Write from the key frame before `start` to `end`. The file is `stem` with a fitting suffix."""
        cause = "it has no frames there"
        for suffix in self._suffixes():
            path = stem.with_name(stem.name + suffix)
            try:
                if self._copy(start, end, path):
                    return path
            except (ValueError, av.FFmpegError) as error:  # the container cannot hold these streams
                cause = getattr(error, "strerror", None) or str(error)
            path.unlink(missing_ok=True)
        raise OddwatchError(f"{self._path}: cannot be cut without encoding it again: {cause}")

    def _suffixes(self) -> list[str]:
        container = self._track.stream.container
        assert isinstance(container, InputContainer)
        if (name := format_name(container)) == "mov":
            return [".mov", ".mkv"] if self._path.suffix.lower() == ".mov" else [".mp4", ".mov", ".mkv"]
        return [_SUFFIXES[name], ".mkv"] if name in _SUFFIXES else [".mkv", ".mov"]

    def _copy(self, start: float, end: float, path: Path) -> bool:
        pictures = self._pictures(start, end)
        first = next(pictures, None)
        if first is None:
            return False
        with closing(open_video(self._path)[0]) as source, av.open(str(path.absolute()), "w") as cut:
            tracks = [self._track.stream, *(track for track in source.streams.audio if track.codec_context)]
            copies = {track.index: cut.add_stream_from_template(track, opaque=True) for track in tracks}
            origin = _second(first)
            sound = _sound(source, first) if len(tracks) > 1 and origin is not None else iter(())
            ended = False

            def until_ended() -> Iterator[av.Packet]:
                nonlocal ended
                yield from chain([first], pictures)
                ended = True

            for packet in heapq.merge(until_ended(), sound, key=lambda packet: _second(packet) or 0):
                if ended:
                    break
                if packet.stream_index in copies:
                    _rewind(packet, origin or 0)
                    packet.stream = copies[packet.stream_index]
                    cut.mux(packet)
        return True

    def _pictures(self, start: float, end: float) -> Iterator[av.Packet]:
        self._track.jump_towards(start, back=True)
        self._track.skip_to(lambda timing: timing.time > start)
        for batch in self._track:
            times = [coded.timing.time for coded in batch if coded.timing]
            if times and min(times) > end:
                return
            yield from (coded.data for coded in batch if isinstance(coded.data, av.Packet))


def _sound(source: InputContainer, first_picture: av.Packet) -> Iterator[av.Packet]:
    start = _second(first_picture) or 0
    if format_name(source) in {"mpegts", "mpeg"}:  # their timestamps may wrap or start again
        source.seek(max((first_picture.pos or 0) - _SOUND_LEAD, 0), unsupported_byte_offset=True)
    else:
        source.seek(max(round((start - 1) * av.time_base), 0))
    begun = False
    for packet in source.demux(source.streams.audio):
        second = _second(packet)
        begun = begun or (second is not None and abs(second - start) < 1)
        if begun and packet.size and second is not None and second >= start:
            yield packet


def _second(packet: av.Packet) -> float | None:
    """When a packet is to be decoded."""
    stamp = packet.pts if packet.dts is None else packet.dts
    return None if stamp is None else float(stamp * packet.time_base)


def _rewind(packet: av.Packet, seconds: float) -> None:
    ticks = round(seconds / packet.time_base)
    packet.pts, packet.dts = (None if stamp is None else stamp - ticks for stamp in (packet.pts, packet.dts))
