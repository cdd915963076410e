"""The decoder on its own, as live streams use it: bare packets, joined at any point."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from support.filming import Form, film
from support.reading import THUMBNAIL, draw, fingerprints, read, share_changed

from oddwatch.video.decoder import Decoder, StreamFormat, packet_of

X265 = "log-level=none:pools=none:frame-threads=1:bframes=0:repeat-headers=1"
REFRESHED_HEVC = Form("ts", "libx265", options={"x265-params": f"{X265}:intra-refresh=1:keyint=20"})
REFRESHED_H264 = Form("ts", options={"x264-params": "intra-refresh=1:bframes=0"})
RARE_KEYS_HEVC = Form("ts", "libx265", options={"x265-params": f"{X265}:keyint=100:scenecut=0"})


def demuxed(path):
    with av.open(path) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
        return StreamFormat.of(container.streams.video[0]), packets


def decoded(decoder, packets):
    return [frame for packet in [*packets, None] for frame in decoder.decode(packet)]


def assert_show_the_scene(frames, zero=0.0):
    for frame in frames:
        truth = cv2.cvtColor(draw(round(frame.time - zero, 3), frame.size), cv2.COLOR_RGB2GRAY)
        truth = cv2.resize(truth, THUMBNAIL, interpolation=cv2.INTER_AREA)
        assert share_changed(frame.grey(*THUMBNAIL), truth, by=25) < 0.02, frame.time


@pytest.mark.parametrize("name", ["mp4", "hevc", "mjpeg", "vp9", "av1"])
def test_bare_packets_give_the_frames_of_the_file(filmed, name):
    stream_format, packets = demuxed(filmed(name))
    frames = decoded(Decoder(stream_format), packets)
    assert len(frames) == 120
    assert fingerprints(frames) == fingerprints(read(filmed(name))[0])


@pytest.mark.parametrize("form", [REFRESHED_HEVC, REFRESHED_H264], ids=["hevc", "h264"])
def test_intra_refresh_joined_midway_gives_whole_pictures(tmp_path, form):
    stream_format, packets = demuxed(film(tmp_path / "a.ts", draw, 12, form))
    decoder = Decoder(stream_format)
    for first in (5, 27):
        decoder.reset()
        frames = decoded(decoder, packets[first:])
        assert len(frames) >= 20
        assert_show_the_scene(frames, zero=float(packets[0].pts * packets[0].time_base))
    assert decoder.damaged == 0


def test_a_file_with_intra_refresh_may_begin_midway(tmp_path):
    path = film(tmp_path / "a.ts", draw, 12, REFRESHED_HEVC)
    data, position = path.read_bytes(), demuxed(path)[1][20].pos
    path.write_bytes(data[: 3 * 188] + data[position:])
    frames, [stretch] = read(path)
    assert (stretch.start, stretch.end, stretch.damage) == (0, frames[0].time, False)
    assert len(frames) >= 20
    assert_show_the_scene(frames, zero=-2)


@pytest.mark.parametrize(
    "form",
    [RARE_KEYS_HEVC, Form("ts", options={"g": "100"}), Form("avi", "mpeg4", options={"g": "100"})],
    ids=["hevc", "h264", "mpeg4"],
)
def test_without_intra_refresh_the_first_picture_is_a_key_frame(tmp_path, form):
    stream_format, packets = demuxed(film(tmp_path / f"a.{form.suffix}", draw, 12, form))
    decoder = Decoder(stream_format)
    assert (len(decoded(decoder, packets[5:])), decoder.damaged) == (20, 0)


def test_a_damaged_packet_is_counted_and_decoding_goes_on(filmed):
    stream_format, packets = demuxed(filmed("mjpeg"))
    packets[3] = packet_of(bytes(packets[3])[:700])
    decoder = Decoder(stream_format)
    assert (len(decoded(decoder, packets)), decoder.damaged) == (119, 1)


def test_raw_pictures_need_only_their_format():
    packet = packet_of(np.full((48, 64), 77, np.uint8).tobytes())
    packet.pts, packet.time_base, packet.is_keyframe = 3, Fraction(1, 2), True
    [frame] = Decoder(StreamFormat("rawvideo", None, (64, 48), "gray")).decode(packet)
    assert (frame.time, frame.size, frame.grey(8, 6).mean()) == (1.5, (64, 48), 77)
