"""Times in the cases where they rightly differ from a plain film of the scene."""

from datetime import UTC, datetime, timedelta, timezone

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.filming import DAHUA_START, Form, film
from support.reading import draw, fingerprints, read

from oddwatch.video.clock import Clock, batches
from oddwatch.video.coded import CodedFrame
from oddwatch.video.opening import read_header
from oddwatch.video.reading import probe
from oddwatch.video.seeking import Seeker


def remux(source, target, restamp):
    """A copy whose timestamps, in seconds, have gone through `restamp(pts, dts)`."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in [packet for packet in old.demux(video=0) if packet.size]:
            tick = float(packet.time_base)
            packet.pts, packet.dts = (round(s / tick) for s in restamp(packet.pts * tick, packet.dts * tick))
            packet.stream = stream
            new.mux(packet)
    return target


@pytest.mark.parametrize("name", ["raw-h264", "mp4", "jump-forward", "jpeg-folder"])
def test_fps_replaces_the_timestamps(filmed, name):
    frames, unread = read(filmed(name), fps=4)
    assert ([frame.time for frame in frames], unread) == ([n / 4 for n in range(120)], [])
    assert (probe(filmed(name), 4).duration, probe(filmed(name), 4).fps) == (30, 4)
    with Seeker(filmed(name), 4) as seeker:
        assert fingerprints(seeker.frames(20, 21)) == fingerprints(frames[80:85])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("step", [1, 30])
def test_time_lapse_is_not_a_string_of_gaps(filmed, tmp_path, suffix, step):
    path = remux(filmed("mp4"), tmp_path / f"slow.{suffix}", lambda *both: [10 * step * s for s in both])
    frames, unread = read(path)
    assert ([frame.time for frame in frames], unread) == (pytest.approx(range(0, 120 * step, step)), [])


@pytest.mark.parametrize(("suffix", "pause"), [("mp4", 600), ("mkv", 600), ("ts", 4)])
def test_a_pause_in_the_recording_keeps_its_length_and_is_listed(filmed, tmp_path, suffix, pause):
    def restamp(pts, dts):
        return pts + pause * (pts > 5.95), dts + pause * (dts > 5.95)

    frames, [stretch] = read(remux(filmed("mp4"), tmp_path / f"paused.{suffix}", restamp))
    assert (stretch.start, stretch.end, stretch.damage) == (pytest.approx(6), pytest.approx(6 + pause), False)
    assert (frames[60].number, frames[60].time) == (60, pytest.approx(6 + pause))


def test_a_jump_of_years_is_a_clock_that_was_set(filmed, tmp_path):
    def restamp(pts, dts):
        return pts + 1e9 * (pts > 5.95), dts + 1e9 * (dts > 5.95)

    path = remux(filmed("mp4"), tmp_path / "set.mkv", restamp)
    frames, [stretch] = read(path)
    assert (stretch.start, stretch.end, stretch.damage) == (pytest.approx(6), pytest.approx(6), False)
    assert (len(frames), frames[-1].time) == (120, pytest.approx(11.9))
    assert probe(path).duration == pytest.approx(12)


def test_frames_trimmed_by_an_edit_list_are_not_counted(filmed, tmp_path):
    whole, _ = read(filmed("mp4"))
    frames, unread = read(remux(filmed("mp4"), tmp_path / "trimmed.mp4", lambda p, d: (p - 0.7, d - 0.7)))
    assert (frames[0].number, frames[0].time, unread) == (0, 0, [])
    assert [mark[2] for mark in fingerprints(frames)] == [mark[2] for mark in fingerprints(whole[7:])]


def test_b_frames_stamped_in_the_order_of_storage_are_shown_in_their_own(filmed, tmp_path):
    frames, unread = read(remux(filmed("mp4"), tmp_path / "flat.mkv", lambda _, dts: (dts + 1, dts + 1)))
    assert (fingerprints(frames), unread) == (fingerprints(read(filmed("mp4"))[0]), [])


def test_one_wild_timestamp_does_not_shift_the_rest():
    coded_frames = [CodedFrame(av.Packet(), n, n % 20 == 0, 9000 if n == 30 else n * 100) for n in range(60)]
    clock = Clock(0.001, 0.1)
    for _, shown in batches(coded_frames):
        clock.assign(shown)
    assert [coded.timing.time for coded in coded_frames[40:]] == pytest.approx(
        [n / 10 for n in range(40, 60)], abs=0.001
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.none() | st.integers(-500, 50000), st.booleans()), max_size=60), st.booleans())
def test_any_timestamps_give_each_frame_one_number_and_a_later_time(stamps, resets):
    coded_frames = [CodedFrame(av.Packet(), order, key, stamp) for order, (stamp, key) in enumerate(stamps)]
    clock, stored = Clock(0.001, 0.1, resets), []
    for batch, shown in batches(coded_frames):
        clock.assign(shown)
        stored += batch
    assert stored == coded_frames
    frames = sorted((coded.timing.number, coded.timing.time) for coded in coded_frames)
    assert [number for number, _ in frames] == list(range(len(coded_frames)))
    assert [time for _, time in frames] == sorted({time for _, time in frames})


@pytest.mark.parametrize(
    ("suffix", "tags", "expected"),
    [
        ("mp4", {"creation_time": "2024-03-01T10:20:30Z"}, datetime(2024, 3, 1, 10, 20, 30, tzinfo=UTC)),
        ("mkv", {"creation_time": "2024-03-01T10:20:30Z"}, datetime(2024, 3, 1, 10, 20, 30, tzinfo=UTC)),
        (
            "mov",
            {"com.apple.quicktime.creationdate": "2024-03-01T10:20:30+0100"},
            datetime(2024, 3, 1, 10, 20, 30, tzinfo=timezone(timedelta(hours=1))),
        ),
        ("avi", {"date": "2024-03-01 10:20:30"}, datetime(2024, 3, 1, 10, 20, 30)),
        ("avi", {"date": "2024-03-01"}, None),
        ("mp4", {"creation_time": "1970-01-01T00:00:09Z"}, None),
        ("mp4", {}, None),
        ("dav", {}, DAHUA_START),
    ],
)
def test_the_time_of_day_comes_from_the_file(tmp_path, suffix, tags, expected):
    options = {"movflags": "use_metadata_tags"} if suffix == "mov" else {}
    path = film(tmp_path / f"a.{suffix}", draw, 1, Form(suffix, metadata=tags, container_options=options))
    assert read_header(path).start == expected
