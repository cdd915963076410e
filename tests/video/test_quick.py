"""Quick reading skips what is idle, and nothing that shows at a key frame."""

import functools

import cv2
import numpy as np
import pytest
from support.filming import Form, film
from support.reading import damaged_copy, fingerprints

from oddwatch.features.observer import Sampler
from oddwatch.video.reading import Frame, Idle, Reader, Unread

SIZE, SECONDS = (320, 180), 40
NO_B = {"bf": "0"}
FORMS = {
    "constant-quality": Form(size=SIZE),
    "fixed-rate": Form("ts", options={"crf": "-1", "b": "300k", "maxrate": "300k", "bufsize": "150k"} | NO_B),
    "open-gop": Form(options={"x264-params": "open-gop=1:b-adapt=0"}),
    "hevc": Form(codec="libx265"),
    "dav": Form("dav", options=NO_B),
    "turned": Form(turn=90),
}


@functools.cache
def noisy_scenes():
    random = np.random.default_rng(0)
    scene = cv2.resize(random.uniform(70, 180, (9, 16)), SIZE, interpolation=cv2.INTER_CUBIC)
    return [np.clip(scene + random.normal(0, 2, scene.shape), 0, 255).astype(np.uint8) for _ in range(23)]


def scene(*paints):
    def draw(time, size):
        picture = noisy_scenes()[round(time * 10) % 23].copy()
        for paint in paints:
            paint(picture, time)
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)

    return draw


def visit(start, end, speed=20, size=(8, 20), darker=50):
    def paint(picture, time):
        if start <= time < end:
            x = round(40 + speed * (time - start))
            picture[80 : 80 + size[1], x : x + size[0]] -= darker

    return paint


def clock(picture, time):
    cv2.putText(picture, f"12:00:{int(time):02}", (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.8, 255)


def read(path, quick=True, **options):
    with Reader(path) as reader:
        items = list(reader.read(quick=quick, **options))
        assert reader.duration == pytest.approx(SECONDS, abs=0.2)
    return [[item for item in items if isinstance(item, kind)] for kind in (Frame, Idle, Unread)]


def between(frames, start, end):
    return fingerprints(frame for frame in frames if start <= frame.time <= end)


def skipped(idle):
    return sum(stretch.end - stretch.start for stretch in idle)


@pytest.mark.parametrize("name", FORMS)
def test_a_visit_is_read_whole_and_the_rest_is_accounted_for(tmp_path, name):
    path = film(tmp_path / f"a.{FORMS[name].suffix}", scene(visit(20.7, 25.3)), SECONDS, FORMS[name])
    (frames, idle, unread), everything = read(path), read(path, quick=False)[0]
    assert between(frames, 20, 25.5) == between(everything, 20, 25.5)
    assert set(fingerprints(frames)) <= set(fingerprints(everything))
    assert (skipped(idle) >= 16, unread) == (True, [])
    times = {frame.time for frame in frames}
    assert all(f.time in times or any(s.start < f.time < s.end for s in idle) for f in everything)
    sampled = [read(path, quick, take=Sampler(0.25).take)[0] for quick in (True, False)]
    assert between(sampled[0], 20, 25.5) == between(sampled[1], 20, 25.5)
    assert all(stretch.start in times and stretch.end in times for stretch in idle)


@pytest.mark.parametrize(
    ("paint", "start", "end"),
    [
        (visit(19.9, 20.2, size=(2, 5), darker=30), 19.9, 20.2),
        (visit(15, 36, speed=0.5, darker=15), 15, 36),
        (visit(15, 36, speed=0), 15, 36),
        (visit(20.3, 21.7, speed=150, size=(30, 70)), 20.3, 21.7),
    ],
    ids=["tiny-at-one-key-frame", "faint-and-slow", "motionless", "between-key-frames"],
)
def test_what_is_hard_to_notice_is_read_whole(tmp_path, paint, start, end):
    frames, idle, _ = read(film(tmp_path / "a.mp4", scene(paint), SECONDS, Form()))
    assert len(between(frames, start, end)) == round(10 * (end - start)) + 1
    assert idle


def test_a_clock_in_the_picture_is_not_activity(tmp_path):
    frames, idle, _ = read(film(tmp_path / "a.mp4", scene(clock, visit(31, 33)), SECONDS, Form()))
    assert skipped(idle) >= 12
    assert len(between(frames, 31, 33)) == 21


@pytest.mark.parametrize(
    ("draw", "form"),
    [
        (scene(), Form(options={"g": "100"})),
        (scene(visit(0, SECONDS, speed=5)), Form()),
        (scene(), Form("avi", "mjpeg", "yuvj420p")),
        (scene(), Form("ts", options={"x264-params": "intra-refresh=1:bframes=0"})),
    ],
    ids=["rare-key-frames", "never-still", "only-key-frames", "intra-refresh"],
)
def test_where_skipping_is_unsafe_it_simply_decodes(tmp_path, draw, form):
    frames, idle, unread = read(film(tmp_path / f"a.{form.suffix}", draw, SECONDS, form))
    assert (len(frames), idle, unread) == (10 * SECONDS, [], [])


def test_damage_is_reported_and_reading_can_resume(tmp_path):
    path = film(tmp_path / "a.ts", scene(), SECONDS, Form("ts", options=NO_B))
    copy = damaged_copy(path, tmp_path, "zeros", 0, within=(0.5, 0.6))
    _, idle, unread = read(copy)
    assert idle and unread
    assert unread == read(copy, quick=False)[2]
    frames, idle, unread = read(path, first_frame=205)
    assert (frames[0].number, bool(idle), unread) == (205, True, [])
