"""Opens a local video file, and nothing else, and reads what its header declares."""

import itertools
import re
import stat
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from oddwatch.errors import OddwatchError
from oddwatch.video.frame import check_size
from oddwatch.video.listing import with_chapter_last
from oddwatch.video.padding import is_blank, written_length
from oddwatch.video.times import is_plausible, parse_time

# Only formats that hold their own pictures: a playlist could name an address, or wait for more for ever.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,nut,dv,ivf,rm,wtv,gif,yuv4mpegpipe,"
    "dhav,hxvs,ifv,luodat,lvf,mxg,nc,sdr2,h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe"
)
_OPTIONS = {
    "protocol_whitelist": "file,subfile",
    "format_whitelist": _FORMATS,
    "fflags": "+sortdts",  # an AVI is then read by its index, so that damage cannot shift later frames
}
# Recorders write tags in any encoding. From version 19 on, PyAV bears with that unasked.
LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails
_TIME_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date")
# Formats that have no index to say where the footage ends.
_STREAMS = {"mpegts", "mpeg", "dhav", "hxvs", "h264", "hevc", "m4v", "mpegvideo", "mjpeg"}
_GOPRO_FIRMWARE = re.compile(r"HD\d\.|H(\d\d)\.")
_PADDING_KEPT = 4096  # bytes; the last packet may itself end in zeros
_PACKETS_COUNTED = 300
_STILLS_RATIO = 50  # frames of the video to each picture of a track of stills


@dataclass(frozen=True)
class TrackInfo:
    number: int
    """Counts the file's video tracks from 1."""
    size: tuple[int, int]
    problem: str | None
    """Why it is not footage that can be read."""
    stills: bool = False


@dataclass(frozen=True)
class Header:
    start: datetime | None = None
    time_from: str | None = None
    duration: float | None = None


def open_video(path: Path, track: int | None = None) -> tuple[InputContainer, VideoStream]:
    """The open file and one video track, by default the main one. The caller closes the file."""
    container = _open(path)
    try:
        tracks = video_tracks(path, container)
        chosen = next((found for found in tracks if track in {None, found.number}), None)
        if chosen is None:
            raise OddwatchError(f"{path}: it has no video track" + (f" {track}" if track else ""))
        if chosen.problem:
            raise OddwatchError(f"{path}: {chosen.problem}")
        check_size(path, *chosen.size)
        return container, container.streams.video[chosen.number - 1]
    except OddwatchError:
        container.close()
        raise


def list_tracks(path: Path) -> list[TrackInfo]:
    """As `video_tracks`, but empty if the file cannot be opened, or is a single image."""
    with suppress(OddwatchError), _open(path) as container:
        if format_name(container) not in {"gif", "jpeg_pipe"}:
            streams = container.streams.video
            return video_tracks(path, container) if any(stream.frames != 1 for stream in streams) else []
    return []


def video_tracks(path: Path, container: InputContainer) -> list[TrackInfo]:
    """All but cover art. The main one is first: the largest moving picture, and of equals the earliest."""
    streams = {n: s for n, s in enumerate(container.streams.video, 1) if not s.disposition & _COVER_ART}
    counts = {stream.index: stream.frames for stream in streams.values()}
    if len(streams) > 1 and not all(counts.values()):
        counts = _count_packets(path)
    most = max(counts.values(), default=0)
    tracks = []
    for number, stream in streams.items():
        count, codec = counts[stream.index], stream.codec_context
        if count == 1 < most:  # cover art is not always marked as such
            continue
        stills = count * _STILLS_RATIO < most or (count == 2 and most > 4)
        size = (codec.width, codec.height) if codec else (0, 0)
        problem = None if codec else "there is no decoder for its video codec"
        tracks.append(TrackInfo(number, size, problem, stills))
    return sorted(
        tracks, key=lambda track: (track.stills, bool(track.problem), -track.size[0] * track.size[1])
    )


def read_header(path: Path) -> Header:
    """With nothing decoded, if the format allows. Empty if the file cannot be opened."""
    with suppress(OddwatchError):
        container = _open(path, probesize="32")
        if dahua := format_name(container) == "dhav":  # its clock is in the packets
            container.close()
            container = _open(path)
        with container:
            for stream in container.streams.video[:1]:
                seconds = float((stream.duration or 0) * (stream.time_base or 0))
                seconds = seconds or (container.duration or 0) / av.time_base
                start = _start_time(container, stream)
                if start and _tags_local_time(path, container, stream):
                    start = start.replace(tzinfo=None)
                return Header(start, ("recorder's clock" if dahua else "tag") if start else None, seconds)
    return Header()


def format_name(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def declared_end(container: InputContainer, stream: VideoStream) -> float | None:
    """The timestamp, in seconds, up to which the header promises footage."""
    name, tick = format_name(container), float(stream.time_base or 0)
    if name == "avi":
        return stream.frames * tick or None
    if name in {"mov", "dhav"} and stream.duration:
        return ((stream.start_time or 0) + stream.duration) * tick
    # In these two, a track has a duration of its own only when FFmpeg guessed one from the bit rate.
    if name in {"matroska", "flv"} and container.duration and not stream.duration:
        return container.duration / av.time_base
    return None


def _start_time(container: InputContainer, stream: VideoStream) -> datetime | None:
    """When the file says that it began: with a time zone if it gives one, else by the recorder's clock."""
    if format_name(container) == "dhav" and stream.start_time:
        return _recorder_time(stream.start_time)
    tags = {key.lower(): text for key, text in {**stream.metadata, **container.metadata}.items()}
    return next(filter(None, (parse_time(tags.get(key)) for key in _TIME_TAGS)), None)


def _tags_local_time(path: Path, container: InputContainer, stream: VideoStream) -> bool:
    """A GoPro writes its own clock and calls it UTC, up to the HERO11, whose firmware is H22."""
    tags = {**stream.metadata, **container.metadata}
    maker = f"{tags.get('handler_name')} {tags.get('encoder')}"
    firmware = _GOPRO_FIRMWARE.match(tags.get("firmware", ""))
    if "com.apple.quicktime.creationdate" in tags or (firmware and int(firmware[1] or 0) > 22):
        return False
    return bool(firmware or "GoPro" in maker or with_chapter_last(path.name) != path.name)


def is_padded(container: InputContainer) -> bool:
    return container.name.startswith("subfile")


def _recorder_time(milliseconds: int) -> datetime | None:
    start = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    return start if is_plausible(start) else None


def _open(path: Path, **options: str) -> InputContainer:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OddwatchError(f"{path}: not an ordinary file")
        if not status.st_size:
            raise OddwatchError(f"{path}: the file is empty")
        container = _open_address(f"file:{path}", options)
        if format_name(container) in _STREAMS and (written := written_length(path)):
            container.close()
            end = min(written + _PADDING_KEPT, status.st_size)
            return _open_address(f"subfile,,start,0,end,{end},,:file:{path}", options)
        return container
    except (FileNotFoundError, PermissionError) as error:
        raise OddwatchError(f"{path}: {error.strerror}") from None
    except (av.FFmpegError, OSError):
        raise OddwatchError(f"{path}: {_why_unopened(path)}") from None


def _open_address(address: str, options: dict[str, str]) -> InputContainer:
    return av.open(address, "r", container_options=_OPTIONS | options, **LENIENT)


def _why_unopened(path: Path) -> str:
    with suppress(OSError):
        if is_blank(path):
            return "not a video file: it is blank, as if nothing had been recorded into it"
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if ".m4s" in suffixes:
        return "not video, or a segment without its header: join it to the end of its init file"
    if suffixes & {".mp4", ".mov", ".m4v", ".3gp"}:
        return "not video, or its index is missing or damaged, as when a recording is cut off"
    return "not a video file, or its header is damaged (playlists and single images are not read)"


def _count_packets(path: Path) -> Counter[int]:
    """By track, over the start of the file."""
    counts: Counter[int] = Counter()
    with _open(path) as container, suppress(av.FFmpegError, IndexError):
        packets = itertools.islice(container.demux(container.streams.video), _PACKETS_COUNTED)
        counts.update(packet.stream_index for packet in packets if packet.size)
    return counts
