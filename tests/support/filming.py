"""Films a scene in whatever form a recorder might."""

import itertools
import os
import struct
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction

import av
import cv2
import numpy as np

os.environ["SVT_LOG"] = "0"

DAHUA_START = datetime(2024, 5, 6, 23, 59, 55)
_TICK = Fraction(1, 1000)
_QUICK = {
    # Without `mbtree`, the same pictures give the same bytes in every run.
    "libx264": {"preset": "veryfast", "crf": "20", "sc_threshold": "0", "mbtree": "0"},
    "libx265": {
        "preset": "ultrafast",
        "crf": "18",
        "x265-params": "log-level=none:pools=none:frame-threads=1",
    },
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20", "b": "0"},
    "libsvtav1": {"preset": "12", "crf": "24", "svtav1-params": "lp=1"},
}


@dataclass(frozen=True)
class Form:
    suffix: str = "mp4"
    codec: str = "libx264"
    pixel_format: str = "yuv420p"
    size: tuple[int, int] = (320, 180)
    """Upright, in stored pixels."""
    fps: float = 10
    header_fps: float | None = None
    options: dict = field(default_factory=dict)
    container: str | None = None
    container_options: dict = field(default_factory=dict)
    metadata: dict = field(default_factory=dict)
    clock_start: float = 0
    drop: frozenset = frozenset()
    """Frames that are left out, counted within each second."""
    turn: int = 0
    """Degrees counter-clockwise that a player must turn the picture."""
    mirror: bool = False
    pixel_aspect: Fraction | None = None
    interlaced: bool = False
    first_tracks: tuple = ()
    second_half: "Form | None" = None
    """The form of the second half, whose bytes are appended."""

    @property
    def shown_size(self):
        width, height = self.size[::-1] if self.turn % 180 else self.size
        width = round(width * (self.pixel_aspect or 1))
        return (height, width) if self.turn % 180 else (width, height)

    def times(self, seconds):
        return [n / self.fps for n in range(round(seconds * self.fps)) if n % self.fps not in self.drop]


def film(path, draw, seconds, form):
    """Write `draw(time, size)` to `path`."""
    times = form.times(seconds)
    if form.suffix.startswith("images"):
        path.mkdir()
        for number, time in enumerate(times, 1):
            name = f"frame{number}.{form.suffix.removeprefix('images-')}"
            cv2.imwrite(str(path / name), draw(time, form.size)[..., ::-1])
    elif form.suffix == "dav":
        path.write_bytes(_dahua(_encode_bare(draw, times, form), form))
    elif form.container == "hxvs":
        path.write_bytes(_hxvs(_encode_bare(draw, times, form), form))
    elif form.second_half:
        half = len(times) // 2
        _mux(path, draw, times[:half], form)
        first = path.read_bytes()
        _mux(path, draw, times[half:], form.second_half)
        path.write_bytes(first + path.read_bytes())
    else:
        _mux(path, draw, times, form)
    return path


def _mux(path, draw, times, form):
    with av.open(f"file:{path}", "w", form.container, container_options=form.container_options) as output:
        output.metadata.update(form.metadata)
        others = [_TRACKS[name](output) for name in form.first_tracks]
        stream = output.add_stream(form.codec, Fraction(form.header_fps or form.fps).limit_denominator(1001))
        _configure(stream.codec_context, form)
        if form.turn or form.mirror:
            stream.set_display_rotation(form.turn, hflip=form.mirror)
        if form.suffix in {"mp4", "mkv", "ts"} and form.codec == "libx264":
            stream.codec_context.time_base = _TICK
        for time in times:
            output.mux(stream.encode(_frame(draw, time, form)))
            for other in others:
                output.mux(other(time))
        output.mux(stream.encode())


def _configure(encoder, form):
    encoder.width, encoder.height = form.size[::-1] if form.turn % 180 else form.size
    encoder.pix_fmt, encoder.thread_count = form.pixel_format, 1
    if form.codec not in _QUICK:
        encoder.qmin = encoder.qmax = 3
    if form.pixel_aspect:
        encoder.sample_aspect_ratio = form.pixel_aspect
    woven = {"flags": "+ildct+ilme"} if form.interlaced else {}
    encoder.options = {**_QUICK.get(form.codec, {}), "g": "20", **woven, **form.options}


def _frame(draw, time, form):
    pixels = draw(time, form.shown_size)
    if form.pixel_aspect:
        pixels = cv2.resize(pixels, form.size, interpolation=cv2.INTER_AREA)
    if form.interlaced:
        pixels[1::2] = draw(time + 0.5 / form.fps, form.size)[1::2]
    pixels = np.rot90(pixels[:, ::-1] if form.mirror else pixels, -form.turn // 90)
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
    full = form.pixel_format.startswith(("yuvj", "gray")) or form.options.get("color_range") == "pc"
    frame = frame.reformat(format=form.pixel_format, dst_color_range="JPEG" if full else "MPEG", threads=1)
    frame.pts, frame.time_base = round((form.clock_start + time) / _TICK), _TICK
    return frame


def _sound(output):
    stream = output.add_stream("pcm_alaw" if output.format.name == "avi" else "aac", 8000, layout="mono")
    written = itertools.count()

    def packets(time):
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, next(written) * 800
        return stream.encode(frame)

    return packets


def _data(output):
    stream = output.add_data_stream("bin_data")
    stream.time_base = _TICK

    def packets(time):
        packet = av.Packet(b"position and speed")
        packet.stream, packet.time_base = stream, _TICK
        packet.pts = packet.dts = round(time / _TICK)
        return [packet]

    return packets


def _cover(output):
    """A single picture, larger than the video."""
    stream = output.add_stream("mjpeg", 1)
    encoder = stream.codec_context
    encoder.width, encoder.height, encoder.pix_fmt = 640, 480, "yuvj420p"
    stream.disposition = av.stream.Disposition.attached_pic
    picture = av.VideoFrame.from_ndarray(np.zeros((480, 640, 3), np.uint8), "rgb24")
    return lambda time: [] if time else stream.encode(picture) + stream.encode()


_TRACKS = {"sound": _sound, "data": _data, "cover": _cover}


def _encode_bare(draw, times, form):
    encoder = av.CodecContext.create(form.codec, "w")
    encoder.time_base, encoder.framerate = _TICK, Fraction(form.fps)
    _configure(encoder, form)
    return [p for time in times for p in encoder.encode(_frame(draw, time, form))] + encoder.encode()


def _dahua(packets, form):
    """Each frame between a header with the recorder's clock and a footer with the length again."""
    codec = {"libx264": 0x08, "libx265": 0x0C}[form.codec]
    chunks = []
    for number, packet in enumerate(packets):
        now = DAHUA_START + timedelta(seconds=number / form.fps)
        date = (now.year - 2000) << 26 | now.month << 22 | now.day << 17
        date |= now.hour << 12 | now.minute << 6 | now.second
        extra = struct.pack("<B3xHHBxBB", 0x82, *form.size, 0x81, codec, form.fps) * packet.is_keyframe
        length = 24 + len(extra) + packet.size + 8
        kind, ticks = 0xFD if packet.is_keyframe else 0xFC, (60000 + round(1000 * number / form.fps)) % 65536
        header = struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, ticks, len(extra))
        chunks += [header, extra, bytes(packet), struct.pack("<4sI", b"dhav", length)]
    return b"".join(chunks)


def _hxvs(packets, form):
    """As cheap cameras wrap a raw stream: a header before each frame, and sound in between."""
    chunks = [struct.pack("<4sIII", b"HXVS" if form.codec == "libx264" else b"HXVT", *form.size, 0)]
    for number, packet in enumerate(packets):
        ticks = 70000 + round(1000 * number / form.fps)
        chunks += [struct.pack("<4sIII", b"HXVF", packet.size, ticks, 2 - packet.is_keyframe), bytes(packet)]
        chunks += [struct.pack("<4sIII", b"HXAF", 164, ticks, 0), b"\0\1\x50\0" + b"\xd5" * 160]
    return b"".join(chunks)
