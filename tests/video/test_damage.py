"""Damaged copies of our own files: no crash, no hang, no silent gap, and no broken picture handed on."""

import random

import av
import numpy as np
import pytest
from support.filming import Form, film
from support.reading import SECONDS, THUMBNAIL, damaged_copy, draw, fingerprints, read, share_changed

from oddwatch.errors import OddwatchError
from oddwatch.features.observer import Sampler
from oddwatch.video.seeking import Seeker

pytestmark = pytest.mark.timeout(60)

SEEDS = range(5)
DECLARE_THEIR_LENGTH = ["mp4-index-first", "mkv", "flv", "avi", "avi-b-frames", "mjpeg", "vp9", "av1"]
CHECK_THEIR_PICTURES = ["mp4", "open-gop", "mkv", "avi", "avi-b-frames", "ts", "dav"]
OTHERS = [
    "ps",
    "mpeg2-ps",
    "hevc",
    "hevc-ts",
    "dav-hevc",
    "vp9",
    "av1",
    "mjpeg",
    "mpeg4-b-frames",
    "sound-first-avi",
]
WITHOUT_TIMESTAMPS = ["raw-h264", "raw-h265", "open-gop-raw"]


def read_or_refuse(path):
    try:
        return read(path)
    except OddwatchError as error:
        assert str(error).startswith(f"{path}: ")
        assert "\n" not in str(error)
        return None


def unaccounted(intact, frames, unread):
    """Times that were neither read nor reported, give or take the B-frames at the edge of a stretch."""
    have = np.array([frame.time for frame in frames])
    lost = [frame.time for frame in intact if np.abs(have - frame.time).min() > 0.01]
    spans = [(u.start - 0.31, u.end if u.start < u.end else SECONDS) for u in unread]
    return [time for time in lost if not any(start <= time <= end for start, end in spans)]


def broken_pictures(intact, frames, share):
    truth = {round(frame.time, 2): frame.grey(*THUMBNAIL) for frame in intact}
    return [f.time for f in frames if share_changed(f.grey(*THUMBNAIL), truth[round(f.time, 2)]) > share]


@pytest.mark.parametrize("name", DECLARE_THEIR_LENGTH)
def test_a_truncated_file_says_what_is_missing(filmed, name, tmp_path):
    intact, _ = read(filmed(name))
    for seed in SEEDS:
        frames, unread = read(damaged_copy(filmed(name), tmp_path, "cut", seed))
        assert unread[-1].damage
        assert unread[-1].end == pytest.approx(SECONDS, abs=0.35)
        assert not unaccounted(intact, frames, unread), seed
        assert not broken_pictures(intact, frames, 0.01), seed


@pytest.mark.parametrize("name", ["ts", "hevc-ts", "dav", "mp4-fragmented"])
def test_a_truncated_stream_says_where_it_breaks_off(filmed, name, tmp_path):
    intact, _ = read(filmed(name))
    for seed in SEEDS:
        frames, unread = read(damaged_copy(filmed(name), tmp_path, "cut", seed))
        assert unread[-1].damage
        assert not [time for time in unaccounted(intact, frames, unread) if time < unread[-1].end], seed
        assert not broken_pictures(intact, frames, 0.01), seed


def test_an_mp4_without_its_index_is_refused(filmed, tmp_path):
    with pytest.raises(OddwatchError, match="index is missing"):
        read(damaged_copy(filmed("mp4"), tmp_path, "cut", 0))


@pytest.mark.parametrize("how", ["zeros", "noise"])
@pytest.mark.parametrize("name", CHECK_THEIR_PICTURES + OTHERS)
def test_overwritten_bytes_cost_one_reported_stretch(filmed, name, how, tmp_path):
    intact, passed_unseen = read(filmed(name))[0], 0
    for seed in SEEDS:
        frames, unread = read(damaged_copy(filmed(name), tmp_path, how, seed))
        # A program stream does not count its packets, so a frame or two lost is like any that a camera drops.
        assert len(unaccounted(intact, frames, unread)) <= 2 * name.endswith("ps"), seed
        assert sum(stretch.end - stretch.start for stretch in unread) < 6.5, seed
        passed_unseen += (
            len(broken_pictures(intact, frames, 0.02 if name in CHECK_THEIR_PICTURES else 0.15)) > 2
        )
    assert passed_unseen <= (how == "noise")  # noise can happen to be a valid picture


@pytest.mark.parametrize("name", [*DECLARE_THEIR_LENGTH, "mp4", "ts", "ps", "dav-hevc", *WITHOUT_TIMESTAMPS])
def test_damage_anywhere_leaves_order_or_a_clear_refusal(filmed, name, tmp_path):
    intact, sought = read(filmed(name))[0], 0
    for seed, how in enumerate(["cut", "zeros", "noise", "removal", "scatter", "scatter"]):
        copy = damaged_copy(filmed(name), tmp_path, how, seed, within=(0, 1))
        if result := read_or_refuse(copy):
            frames, unread = result
            assert frames
            assert unread or how in {"cut", "removal", "scatter"} or len(frames) > len(intact) - 25, how
            for values in ([frame.time for frame in frames], [frame.number for frame in frames]):
                assert values == sorted(set(values))
            with Seeker(copy) as seeker:
                for middle in frames[len(frames) // 3], frames[-2]:
                    times = [frame.time for frame in seeker.frames(middle.time - 0.5, middle.time)]
                    if how == "scatter" and not times:  # a flaw may show only to a decoder that starts there
                        continue
                    assert times and middle.time - 0.5 <= times[0] <= times[-1] == middle.time, how
                    sought += 1
    assert sought >= 4


@pytest.mark.parametrize("name", ["mp4", "ts", "mkv", "avi-b-frames", "hevc"])
def test_resuming_a_damaged_file_reports_each_stretch_once(filmed, name, tmp_path):
    copy = damaged_copy(filmed(name), tmp_path, "zeros", 1, within=(0.4, 0.5))
    frames, unread = read(copy, Sampler(0.15).take)
    assert unread
    for done, last in list(enumerate(frames, 1))[::4]:
        rest, rest_unread = read(copy, Sampler(0.15, last.time).take, last.number + 1)
        assert fingerprints(rest) == fingerprints(frames[done:])
        assert rest_unread == [stretch for stretch in unread if stretch.start > last.time]


def test_a_recording_that_begins_between_key_frames_is_not_called_damaged(filmed, tmp_path):
    with av.open(filmed("ts")) as container:
        position = list(container.demux(video=0))[8].pos
    data = filmed("ts").read_bytes()
    (tmp_path / "late.ts").write_bytes(data[: 3 * 188] + data[position:])
    frames, [stretch] = read(tmp_path / "late.ts")
    assert (stretch.start, stretch.end, stretch.damage) == (0, frames[0].time, False)
    assert len(frames) == 100


def test_a_recorder_s_own_header_is_not_damage(filmed, tmp_path):
    (tmp_path / "a.ts").write_bytes(b"recorder" * 5 + filmed("ts").read_bytes())
    frames, unread = read(tmp_path / "a.ts")
    assert (len(frames), unread) == (120, [])


@pytest.mark.parametrize("filling", [b"\0", b"\xff"], ids=["zeros", "ones"])
@pytest.mark.parametrize(
    "name", ["ps", "ts", "hevc-ts", "dav", "raw-h264", "raw-h265", "mp4", "mkv", "avi", "hxvs"]
)
def test_padding_to_a_fixed_size_is_not_damage(filmed, name, filling, tmp_path):
    padded = tmp_path / filmed(name).name
    padded.write_bytes(filmed(name).read_bytes().ljust(3 << 20, filling))
    frames, unread = read(padded)
    assert (len(frames), unread) == (120, [])
    assert fingerprints(frames) == fingerprints(read(filmed(name))[0])


def test_a_long_blank_in_a_stream_keeps_later_times(tmp_path):
    path = film(tmp_path / "long.ts", lambda time, size: draw(time % SECONDS, size), 30, Form("ts"))
    data = bytearray(path.read_bytes())
    data[len(data) // 5 : len(data) * 3 // 4] = bytes(len(data) * 3 // 4 - len(data) // 5)
    path.write_bytes(data)
    frames, [stretch] = read(path)
    assert stretch.damage
    assert stretch.end - stretch.start > 15
    assert frames[-1].time == pytest.approx(29.9)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_damaged_images_are_reported_and_the_rest_keep_their_numbers(tmp_path, suffix):
    folder = film(tmp_path / "images", draw, 3, Form(f"images-{suffix}"))
    (folder / f"frame11.{suffix}").write_bytes(b"")
    (folder / f"frame21.{suffix}").write_bytes((folder / f"frame21.{suffix}").read_bytes()[:3000])
    (folder / f"frame30.{suffix}").write_bytes(random.Random(0).randbytes(3000))
    frames, unread = read(folder)
    assert [(stretch.start, stretch.end) for stretch in unread] == [(1, 1.1), (2, 2.1), (2.9, 3)]
    assert [frame.number for frame in frames] == [n for n in range(30) if n not in {10, 20, 29}]


def test_light_that_goes_out_at_a_key_frame_is_not_damage(tmp_path):
    def lit(time, size):
        return np.minimum(draw(time, size) * (1.7 if 2.5 <= time < 4 else 1), 255).astype(np.uint8)

    path = film(tmp_path / "lit.webm", lit, 6, Form("webm", "libvpx-vp9"))
    frames, unread = read(path)
    assert (len(frames), unread) == (60, [])
