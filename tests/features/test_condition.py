"""Blind, frozen, smeared and uncompared footage is listed, and dark or still scenes are not."""

from functools import cache

import av
import cv2
import numpy as np
import pytest

from oddwatch.demo.stage import Actor, Stage, walkers
from oddwatch.features.camera.condition import ConditionMonitor
from oddwatch.store.state_file import state_from_bytes, state_to_bytes
from oddwatch.video.writing import write_video

SIZE = (352, 200)
STOPS_DEAD = Actor(((0, -0.05, 0.66), (4.5, 0.5, 0.66), (14, 0.5, 0.66), (18, 1.05, 0.66)))
STAGES = {"busy": Stage(walkers(30), SIZE), "empty": Stage([], SIZE), "loiterer": Stage([STOPS_DEAD], SIZE)}
NOISE = np.random.default_rng(0).normal(size=(13, *SIZE[::-1])).astype(np.float32)


@cache
def scene(name, time):
    return cv2.cvtColor(STAGES[name].draw(time), cv2.COLOR_RGB2GRAY)


def noisy(picture, time, spread=3):
    return picture + spread * NOISE[round(time * 5) % len(NOISE)]


def filmed(picture_at, times=tuple(n / 5 for n in range(100))):
    return [(np.clip(picture_at(time), 0, 255).astype(np.uint8), time) for time in times]


def encoded(frames, path):
    write_video(path, ((cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), time) for grey, time in frames), 5)
    with av.open(path) as video:
        return [(frame.to_ndarray(format="gray"), frame.time) for frame in video.decode(video=0)]


def judge(frames, restoring=False):
    """The stretches as (cause, start, end), and the times of the frames that jumped."""
    monitor, stretches, jumps = ConditionMonitor(), [], []
    for picture, time in frames:
        stretches += monitor.update(cv2.resize(picture, (88, 50), interpolation=cv2.INTER_AREA), "a", time)
        jumps += [time] * monitor.jumped
        if restoring:
            saved, monitor = state_to_bytes(monitor.state()), ConditionMonitor()
            monitor.restore(state_from_bytes(saved, "monitor"))
    return [(s.cause, s.start, s.end) for s in stretches + monitor.flush()], jumps


def about(seconds):
    return pytest.approx(seconds, abs=0.9)


def with_clock(picture, time):
    return cv2.putText(picture.astype(np.uint8), f"12:00:{int(time):02}", (8, 18), 0, 0.5, 255, 1)


def with_lamp(picture):
    return cv2.circle(picture.astype(np.uint8), (200, 80), 4, 200, -1)


def flat(level):
    return np.full(SIZE[::-1], level, np.float32)


COVERS = {
    "black": lambda time: flat(0),
    "white": lambda time: flat(255),
    "noise": lambda time: noisy(flat(40), time, 12),
    "hand": lambda time: noisy(flat(60) + np.linspace(0, 60, SIZE[0]), time),
    "clock": lambda time: with_clock(flat(0), time),
}


@pytest.mark.parametrize("cover", COVERS)
@pytest.mark.parametrize("start", [0, 6])
def test_a_picture_without_edges_is_blind(cover, start):
    frames = filmed(lambda t: COVERS[cover](t) if start <= t < 15 else scene("busy", t))
    assert judge(frames)[0] == [("blind", about(start), about(15))]


def square_on_plain_ground(time):
    x = round(60 * (time % 10)) - 30
    return cv2.rectangle(flat(90), (x, 80), (x + 30, 140), 220, -1)


def wide_block_that_stops(time):
    x = round(20 * min(time, 6))
    return cv2.rectangle(scene("empty", 0).copy(), (x, 90), (x + 130, 140), 20, -1)


WATCHABLE = {
    "dim night": lambda t: noisy(0.08 * scene("busy", t), t, 2),
    "one lamp": lambda t: noisy(with_lamp(flat(3)), t, 1),
    "dusk": lambda t: scene("empty", 0) * max(1 - t / 20, 0.4),
    "flash": lambda t: flat(255) if 8 <= t < 9 else scene("busy", t),
    "empty": lambda t: scene("empty", 0),
    "empty and noisy": lambda t: noisy(scene("empty", 0), t),
    "noise ends at dawn": lambda t: noisy(0.3 * scene("empty", 0), t, 6) if t < 9 else scene("empty", 0),
    "loiterer": lambda t: scene("loiterer", t),
    "one frame a second, repeated": lambda t: noisy(scene("busy", int(t)), int(t)),
    "plain ground": square_on_plain_ground,
    "block that stops": wide_block_that_stops,
}


@pytest.mark.parametrize("name", WATCHABLE)
def test_dark_plain_and_still_scenes_are_watched(name, tmp_path):
    frames = filmed(WATCHABLE[name])
    assert judge(frames) == judge(encoded(frames, tmp_path / "a.mp4")) == ([], [])


def freezing(picture_at, end):
    return filmed(lambda t: picture_at(6 if 6 <= t < end else t))


@pytest.mark.parametrize("end", [14, 99])
@pytest.mark.parametrize("noise", [0, 3])
def test_a_busy_scene_that_stops_dead_is_frozen(noise, end, tmp_path):
    frames = freezing(lambda t: noisy(scene("busy", t), t, noise), end)
    for stretches, jumps in (judge(frames), judge(encoded(frames, tmp_path / "a.mp4"))):
        assert stretches == [("frozen", about(6), about(min(end, 20)))]
        assert jumps == [about(end)] * (end < 20)


def test_an_empty_scene_whose_noise_stops_is_frozen():
    frames = freezing(lambda t: noisy(scene("empty", 0), t), 14)
    assert judge(frames)[0] == [("frozen", about(6), pytest.approx(14, abs=1.5))]


def test_one_walker_who_stops_dead_was_frozen_if_he_then_jumps_ahead():
    frames = filmed(lambda t: scene("loiterer", 2.4 if 2.4 <= t < 8 else t))
    assert judge(frames) == ([("frozen", about(2.4), about(8))], [8])


def test_ten_minutes_of_one_picture_are_frozen():
    assert judge([(scene("empty", 0), time) for time in range(0, 700, 4)])[0] == [("frozen", 0, 696)]


@pytest.mark.parametrize("row", [20, 100, 160])
@pytest.mark.parametrize("grey", [False, True])
def test_lost_packets_smear(row, grey):
    def picture_at(time):
        picture = noisy(scene("busy", time) + 40 * np.sin(np.arange(SIZE[0]) / 5), time)
        if 8 <= time < 11:
            picture[row:] = 128 if grey else picture[row]
        return picture

    (stretch,) = judge(filmed(picture_at))[0]
    assert stretch == ("blind" if grey and row == 20 else "smeared", about(8), about(11))


def test_frames_far_apart_are_uncompared():
    times = [0, 0.2, 0.4, 6.4, 12.4, 18.4, 18.6]
    assert judge(filmed(lambda t: scene("busy", t), times)) == ([("uncompared", 0.4, 18.4)], times[3:6])


def test_a_stretch_is_listed_in_each_file_that_it_crosses():
    monitor, stretches = ConditionMonitor(), []
    for source in "ab":
        for time in range(4):
            stretches += monitor.update(np.zeros((50, 88), np.uint8), source, time)
        stretches += monitor.flush()
    assert [(s.source, s.start, s.end, s.cause) for s in stretches] == [
        ("a", 0, 3, "blind"),
        ("b", 0, 3, "blind"),
    ]


@pytest.mark.parametrize("shape", [(4, 4), (4, 192), (48, 4)])
def test_the_smallest_thumbnails_are_judged(shape):
    monitor, random = ConditionMonitor(), np.random.default_rng(0)
    for time in range(9):
        monitor.update(random.integers(0, 256, shape, np.uint8) * (time < 5), "a", time)
    assert monitor.condition == "blind"


def test_a_restored_monitor_goes_on_the_same():
    frames = filmed(lambda t: flat(0) if t > 16 else scene("busy", 6 if 6 <= t < 12 else t))
    assert [cause for cause, *_ in judge(frames)[0]] == ["frozen", "blind"]
    assert judge(frames, restoring=True) == judge(frames)
