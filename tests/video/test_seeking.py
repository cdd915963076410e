"""What seeking costs, counted in pictures decoded and packets read."""

from contextlib import closing

import av
import pytest
from support.filming import Form, film
from support.forms import FORMS
from support.reading import SECONDS, draw, fingerprints, read

from oddwatch.features.observer import Sampler
from oddwatch.video import file_track
from oddwatch.video.cutting import Cutter
from oddwatch.video.seeking import Seeker


@pytest.mark.parametrize(
    "name", ["mp4", "mkv", "avi-b-frames", "ts", "jump-back", "hevc-ts", "raw-h264", "dav"]
)
def test_going_back_and_forth_neither_reopens_nor_decodes_far(tmp_path, monkeypatch, name):
    form = FORMS[name]
    path = film(tmp_path / f"a.{form.suffix}", lambda time, size: draw(time % SECONDS, size), 50, form)
    expected = fingerprints(read(path)[0])
    with Seeker(path) as seeker:
        monkeypatch.setattr(file_track, "open_video", None)
        for first in (480, 225, 401, 170, 460, 300):
            before = seeker.decoded
            found = fingerprints(seeker.frames(first / 10 - 0.01, first / 10 + 0.41))
            assert found == expected[first : first + 5]
            assert seeker.decoded - before < 80


def test_stretches_that_follow_each_other_are_decoded_once(filmed):
    with Seeker(filmed("one-key-frame")) as seeker:
        numbers = [frame.number for n in range(12) for frame in seeker.frames(n, n + 0.25)]
        assert numbers == [10 * n + k for n in range(12) for k in range(3)]
        assert seeker.decoded <= 120


@pytest.mark.parametrize("form", [Form(), Form("avi", "mjpeg", "yuvj420p")], ids=["b-frames", "mjpeg"])
def test_frames_that_nothing_needs_are_not_decoded(tmp_path, form):
    path = film(tmp_path / f"a.{form.suffix}", draw, 2, form)
    with Seeker(path) as seeker:
        assert [frame.number for frame in seeker.frames(1.65, 2, Sampler(0.15).take)] == [17, 19]
        assert seeker.decoded < 17


def test_a_wrapped_stream_is_cut_with_its_sound(filmed, tmp_path):
    with closing(Cutter(filmed("hxvs"))) as cutter:
        path = cutter.cut(4.5, 7, tmp_path / "cut")
    with av.open(path) as container:
        assert [stream.type for stream in container.streams] == ["video", "audio"]
    pictures = [[mark[2] for mark in fingerprints(read(each)[0])] for each in (path, filmed("hxvs"))]
    assert pictures[0] == pictures[1][40:71]
