"""Every form gives the same pictures at the same times, however it is reached."""

import random
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.forms import FORMS
from support.reading import SECONDS, THUMBNAIL, draw, fingerprints, read, share_changed

from oddwatch.features.observer import Sampler
from oddwatch.video.finding import find_sources
from oddwatch.video.reading import Frame, Reader, probe
from oddwatch.video.seeking import Seeker

SAMPLES = Path(__file__).parents[3] / "shared" / "footage" / "samples"

every_form = pytest.mark.parametrize("name", FORMS)


def drawn(time, size):
    return cv2.resize(draw(time, size), THUMBNAIL, interpolation=cv2.INTER_AREA)


@every_form
def test_frames_show_the_scene_at_their_times(filmed, name):
    form = FORMS[name]
    frames, unread = read(filmed(name))
    assert [frame.number for frame in frames] == list(range(len(form.times(SECONDS))))
    assert [frame.time for frame in frames] == pytest.approx(form.times(SECONDS), abs=0.002)
    assert [(u.start, u.end, u.damage) for u in unread] == [(6, 6, False)] * name.startswith("jump")
    assert frames[0].size == form.shown_size
    assert frames[-1].size == (form.second_half or form).shown_size
    for frame in frames[::3]:
        truth = cv2.cvtColor(drawn(frame.time, frame.size), cv2.COLOR_RGB2GRAY)
        assert share_changed(frame.grey(*THUMBNAIL), truth) < 0.002, frame.number
        assert np.abs(frame.grey(*THUMBNAIL).astype(int) - truth).mean() < 2.5


def test_the_comparison_notices_a_slip_of_one_frame():
    now, later = (cv2.cvtColor(drawn(time, (320, 180)), cv2.COLOR_RGB2GRAY) for time in (3, 3.1))
    assert share_changed(now, later) > 0.01


@every_form
def test_colour_pictures_are_upright(filmed, name):
    with Seeker(filmed(name)) as seeker:
        frame = seeker.frame_at(1)
    truth = drawn(frame.time, frame.size)
    if name == "grey":
        truth = cv2.cvtColor(truth, cv2.COLOR_RGB2GRAY)[..., None]
    assert frame.rgb().shape == (*frame.size[::-1], 3)
    for picture in (frame.rgb(*THUMBNAIL), cv2.cvtColor(frame.yuv(*THUMBNAIL), cv2.COLOR_YUV2RGB_I420)):
        assert np.abs(picture.astype(int) - truth).mean() < 5


@every_form
def test_probe_agrees_with_reading_and_does_not_disturb_it(filmed, name):
    with Reader(filmed(name)) as reader:
        found = reader.probe()
        frames = [item for item in reader.read() if isinstance(item, Frame)]
        assert (reader.frame_count, reader.duration) == (len(frames), pytest.approx(SECONDS, abs=0.01))
    assert fingerprints(frames) == fingerprints(read(filmed(name))[0])
    assert (found.size, found.duration) == (frames[0].size, pytest.approx(SECONDS, abs=0.21))
    assert found.fps == pytest.approx(FORMS[name].fps, rel=0.02) or FORMS[name].drop


@every_form
def test_leaving_frames_out_and_resuming_change_nothing(filmed, name):
    everything, _ = read(filmed(name))
    sampler = Sampler(0.25)
    expected = fingerprints(frame for frame in everything if sampler.take(frame.time))
    frames, unread = read(filmed(name), Sampler(0.25).take)
    assert fingerprints(frames) == expected
    for done in (1, 13, 20, 21, 27, 33, len(frames)):
        last = frames[done - 1]
        rest, rest_unread = read(filmed(name), Sampler(0.25, last.time).take, last.number + 1)
        assert fingerprints(rest) == expected[done:]
        assert rest_unread == [stretch for stretch in unread if stretch.start > last.time]


@every_form
def test_seeking_gives_the_frames_that_reading_gives(filmed, name):
    expected = fingerprints(read(filmed(name))[0])
    starts = [11.5, 0, 10, 10.4, 10.6, 9.9, 50, 7.95, -1] + [
        random.Random(n).uniform(0, 12) for n in range(5)
    ]
    with Seeker(filmed(name)) as seeker:
        for start in starts:
            found = fingerprints(seeker.frames(start, start + 0.45))
            assert found == [frame for frame in expected if start <= frame[1] <= start + 0.45], start


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared footage")
def test_sample_footage_reads_to_its_end():
    sources = find_sources([SAMPLES]).sources
    assert len(sources) == len(list(SAMPLES.iterdir()))
    for source in sources:
        frames, unread = read(source, Sampler(0.9).take)
        assert not unread, source
        assert frames[-1].time > probe(source).duration - 1.5, source
