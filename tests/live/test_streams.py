import threading
import time
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from support.cameras import Everything, stage
from support.filming import Form, film
from support.servers import PASSWORD, HttpServer, login_of, until

from oddwatch.addresses import resolve
from oddwatch.video import reading
from oddwatch.video.streams import feed as feed_module
from oddwatch.video.streams.feed import Feed
from oddwatch.video.streams.footage import Footage
from oddwatch.video.streams.opening import StreamOpener
from oddwatch.video.streams.packets import Packet, PacketBuffer
from oddwatch.video.streams.reader import Reader, StreamClock
from oddwatch.video.streams.replay import frame_at, replay


class Impatient(threading.Event):
    """Takes the pauses out of a file."""

    def wait(self, timeout=None):
        return self.is_set()


def packets_of(path):
    buffer = Everything()
    reader = Reader(StreamOpener(str(path)), buffer, Impatient())
    reader.run()
    assert reader.finished
    assert reader.problem is None
    return buffer


def test_the_clock_runs_on_over_restarts_jumps_and_missing_timestamps():
    clock = StreamClock()
    assert [clock.place(stamp, 50 + n * 0.3) for n, stamp in enumerate([7.0, 7.2, 7.1])] == [0, 0.2, 0.1]
    assert clock.place(90_000, 50.7) == 0.3
    assert clock.place(90_000.1, 50.7) == 0.4
    clock.restart()
    assert clock.place(90_000.2, 60.7) == 10.4
    assert clock.place(None, 61.2) == 10.9


@pytest.mark.parametrize(("step", "size", "most"), [(0.1, 100, 602), (0.001, 2**20, 48)])
def test_the_buffer_is_bounded_in_time_and_in_bytes_and_counts_what_was_not_read(step, size, most):
    buffer, data = PacketBuffer(), bytes(size)
    recording = buffer.start_recording(0)
    for number in range(2000):
        buffer.add(Packet(None, data, True, number * step, 0))
    held = len(buffer.since(0))
    assert most - 2 <= held <= most
    assert buffer.next(0)[1] == 2000 - held
    assert held < len(recording.stop()) + 2 <= 2 * most + 3


@pytest.mark.parametrize(
    "form",
    [
        Form(),
        Form(codec="libx265", suffix="mkv"),
        Form(suffix="ts", clock_start=5000),
        Form(codec="mjpeg", pixel_format="yuvj420p", suffix="avi"),
        Form(codec="rawvideo", pixel_format="yuyv422", suffix="nut"),
        Form(turn=90),
        Form(size=(240, 180), pixel_aspect=Fraction(4, 3)),
    ],
    ids=["b-frames", "hevc", "late-clock", "mjpeg", "raw-like-a-webcam", "turned", "wide-pixels"],
)
def test_live_frames_and_replayed_frames_are_those_that_scan_reads(tmp_path, form):
    path = film(tmp_path / f"a.{form.suffix}", lambda t, size: stage([], size).draw(t), 2.5, form)
    with reading.Reader(path) as reader:
        expected = list(reader.read())
    packets, feed = packets_of(path), Feed()
    live = [frame for p in packets for frame, _ in feed.take(replace(p, due=time.monotonic()), 0)]
    live += [frame for frame, _ in feed.drain()]
    for frames in (live, list(replay(packets, 0, 9))):
        assert [frame.time for frame in frames] == pytest.approx([frame.time for frame in expected])
        assert frames[22].size == expected[22].size
        assert np.abs(frames[22].grey(80, 45).astype(int) - expected[22].grey(80, 45)).mean() < 1
    assert np.array_equal(frame_at(packets, 2.2).rgb(), live[22].rgb())


@pytest.mark.parametrize(
    ("decoding", "analysis", "drops"), [(0.01, 0.05, False), (0.01, 0.3, True), (0.15, 0.05, True)]
)
def test_a_slow_machine_drops_frames_counts_them_and_stays_current(
    laps, monkeypatch, decoding, analysis, drops
):
    """The machine is simulated: its clock moves by a set cost for each frame."""
    lap, now = packets_of(laps["usual"]), [0.0]
    decode = feed_module.Decoder.decode

    def slow_decode(decoder, packet):
        now[0] += decoding
        return decode(decoder, packet)

    monkeypatch.setattr(feed_module, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(feed_module.Decoder, "decode", slow_decode)
    feed, analysed = Feed(), []
    for number, packet in enumerate(lap * 8):
        now[0] = max(now[0], number / 10)
        for frame, follows in feed.take(replace(packet, time=number / 10, due=number / 10), 0):
            assert now[0] - frame.time < 2.5
            analysed.append((frame, follows))
            now[0] += analysis
    assert (feed.dropped > 0) == drops
    assert feed.dropped + len(analysed) == 8 * len(lap)
    assert analysed[-1][0].time > 55
    for (before, _), (frame, follows) in pairwise(analysed):
        assert follows == (frame.time - before.time < 0.15)
    assert sum(follows for _, follows in analysed) > 0.7 * len(analysed)


@pytest.mark.parametrize("excused", [False, True])
def test_the_backlog_of_an_excused_stall_is_analysed(laps, excused):
    packets, feed, now = packets_of(laps["usual"]), Feed(), time.monotonic()
    if excused:
        feed.excuse()
    taken = [pair for p in packets for pair in feed.take(replace(p, due=now - 20 + 2 * p.time), 0)]
    assert (len(taken), feed.dropped) == ((80, 0) if excused else (0, 80))


def test_frames_that_rest_on_a_damaged_one_are_not_analysed(laps):
    packets, feed = packets_of(laps["usual"]), Feed()
    packets[23] = replace(packets[23], data=packets[23].data[:-20])
    taken = [pair for p in packets for pair in feed.take(replace(p, due=time.monotonic()), 0)]
    assert [frame.number for frame, _ in taken] == [*range(23), *range(30, 80)]
    assert [frame.number for frame, follows in taken if not follows] == [0, 30]
    assert (feed.damaged, feed.dropped) == (1, 0)


def test_an_mjpeg_camera_gets_its_password_and_is_timed_by_arrival():
    jpeg = cv2.imencode(".jpg", stage([], (320, 180)).draw(0))[1].tobytes()

    def answer(request):
        allowed = login_of(request) == f"admin:{PASSWORD}"
        request.send_response(200 if allowed else 401)
        request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
        request.end_headers()
        while allowed:
            head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            request.wfile.write(head + jpeg + b"\r\n")
            time.sleep(0.2)

    buffer, stopping = PacketBuffer(), threading.Event()
    with HttpServer(answer) as server:
        reader = Reader(
            StreamOpener(resolve(f"http://admin:{PASSWORD}@127.0.0.1:{server.port}/video")), buffer, stopping
        )
        threading.Thread(target=reader.run, daemon=True).start()
        until(lambda: reader.packets >= 10)
        stopping.set()
    first, *_, last = packets = buffer.since(0)
    assert last.time - first.time == pytest.approx(last.due - first.due, rel=0.3)
    assert frame_at(packets, last.time).size == (320, 180)


def test_a_change_of_size_within_a_stream_is_a_cut_and_clips_cross_it(tmp_path):
    form = Form(suffix="ts", second_half=Form(suffix="ts", size=(480, 270)))
    packets, feed = (
        packets_of(film(tmp_path / "a.ts", lambda t, size: stage([], size).draw(t), 4, form)),
        Feed(),
    )
    taken = [pair for p in packets for pair in feed.take(replace(p, due=time.monotonic()), 0)]
    assert [frame.size for frame, follows in taken if not follows] == [(320, 180), (480, 270)]
    assert [frame.size[0] for frame in replay(packets, 0, 9)] == [320] * 20 + [480] * 20


def test_real_time_follows_the_least_delayed_packets_and_forgets_old_ones():
    clock = StreamClock()
    for placed, delay in [(0, 9.0), (5, 4.0), (9, 0.2), (10, 9.0)]:
        clock.arrive(placed, 100 + placed + delay)
    assert clock.origin == pytest.approx(100.2)
    for placed in range(20, 100):
        clock.arrive(placed, 103 + placed)
    assert clock.origin == 103


HEVC = "log-level=none:bframes=0:ref=1:scenecut=0:"


@pytest.mark.parametrize(
    ("codec", "pixels", "options", "size", "joined"),
    [
        ("libx264", "yuv420p", {"x264-params": "keyint=900:scenecut=0", "bf": "0"}, (160, 90), 0),
        ("libx265", "yuv420p", {"x265-params": HEVC + "intra-refresh=1:keyint=10"}, (160, 90), 13),
        ("rawvideo", "yuyv422", {}, (960, 540), 0),
    ],
    ids=["rare-key-frames", "intra-refresh-joined-midway", "raw-webcam"],
)
def test_the_last_seconds_can_be_shown_again_whatever_the_stream(
    tmp_path, codec, pixels, options, size, joined
):
    seconds, fps, path = 14 if codec == "rawvideo" else 50, 5, tmp_path / "a.nut"
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, fps, options=options | {"preset": "ultrafast"} if options else {})
        stream.width, stream.height, stream.pix_fmt = *size, pixels
        for picture, _ in stage([], (160, 90)).film(seconds, fps):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    footage, feed, seen = Footage(lambda size: (160, 90)), Feed(), {}
    for packet in packets_of(path)[joined:]:
        footage.packets.add(replace(packet, due=time.monotonic()))
        footage.note(packet)
        for frame, _ in feed.take(*footage.packets.next(0)):
            footage.add(frame, frame.time)
            seen[round(frame.time, 1)] = frame.grey(160, 90).astype(int)
    start = seconds - 12
    again = list(replay(footage.record(start).stop(), start - 0.01, seconds))
    assert len(again) >= 12 * fps - 1
    assert all(np.abs(frame.grey(160, 90) - seen[round(frame.time, 1)]).mean() < 4 for frame in again)
    assert frame_at(footage.since(seconds - 1), seconds - 1).time == pytest.approx(seconds - 1)
