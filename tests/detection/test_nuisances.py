"""Light, weather and faults raise nothing, and a real event among them is still found."""

import math
from functools import cache

import cv2
import numpy as np
import pytest
from support import scenes
from support.scenes import SIZE, cues, during, either_way, film, follows, summary, track

from oddwatch.demo.stage import walkers

X, Y = np.meshgrid(np.arange(SIZE[0], dtype=np.float32), np.arange(SIZE[1], dtype=np.float32))
ONSET, SECONDS = 30, 76  # nuisances begin after the warm-up
ODD = scenes.wrong_way(64)


def lit(picture, gain):
    return np.clip(picture * np.float32(gain), 0, 250).astype(np.uint8)


def veiled(picture, cover, grey=240):
    """`cover` is from 0 to 255."""
    return cv2.add(picture, cv2.multiply(cv2.subtract(grey, picture), cover, scale=1 / 255))


def clouds(picture, time):
    return lit(picture, 1 - 0.45 * np.exp(-(((X + 0.5 * Y - 25 * (time % 32 - 6)) / 70) ** 2)) * (time > 32))


def exposure_steps(picture, time):
    return lit(picture, (1, 1.4, 0.6)[int(max(time - ONSET + 8, 0) / 8) % 3])


def infrared(picture, time):
    """A second of black, then other brightnesses altogether."""
    return picture if time < 35 else picture * 0 if time < 36 else lit(255 - picture, 0.4)


def compression_pulses(picture, time):
    quality = 90 - 75 * (time % 2 / 2) if time > ONSET else 90
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1], 0)


def clock(picture, time):
    seconds = int(time) + 15
    text = f"{9 + seconds // 60:02}:{(59 + seconds // 60) % 60:02}:{seconds % 60:02}"
    return cv2.putText(picture, text, (8, 190), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1)


HEDGE = np.exp(-(((Y - 42) / 15) ** 2))


def leaves(picture, time):
    """The hedge sways, in a wind that gets up."""
    sway = (0.5 + 2 * (time > ONSET)) * np.sin(5 * time + X / 15) * HEDGE
    return cv2.remap(picture, X + sway, Y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


shake = scenes.camera(lambda t: (*(0.015 * np.sin([23 * t, 17 * t]) * (t > ONSET)), 1))


def headlights(picture, time):
    """At dusk, two beams from a car that is out of view swing over the lawn and the path."""
    since = (time - ONSET) % 12
    if time < ONSET or since > 4:
        return lit(picture, 0.35)
    x, y = 420 - 125 * since, 185 - 15 * since
    beams = sum(np.exp(-(((X - x) / 50) ** 2 + ((Y - y - side) / 14) ** 2)) for side in (-16, 16))
    return lit(picture, 0.35 + 1.1 * beams)


DAPPLE = cv2.resize(
    np.random.default_rng(4).random((20, 36), np.float32), SIZE, interpolation=cv2.INTER_CUBIC
)
CROWN = np.clip(2.5 - np.hypot((X - 230) / 45, (Y - 160) / 22), 0, 1)


def tree_shadow(picture, time):
    """The sun comes out, and a tree's shadow sways over the lawn."""
    sway = np.float32([[1, 0, 5 * math.sin(2 * time) + 2 * math.sin(4.3 * time)], [0, 1, 2 * math.cos(time)]])
    shade = cv2.warpAffine(np.clip(4 * DAPPLE - 1.5, 0, 1) * CROWN, sway, SIZE)
    return lit(picture, 1 - 0.45 * min(max(time - ONSET, 0) / 3, 1) * shade)


FLAKES = np.random.default_rng(6).uniform((0, 0, 0.8), (*SIZE, 2.6), (120, 3))


def snow(picture, time):
    cover = np.zeros_like(picture)
    for x, y, radius in FLAKES[: int(10 * max(time - ONSET, 0))].tolist():
        across, down = x - 9 * radius * time + 4 * math.sin(1.5 * time + y), y + 24 * radius * time
        centre = round(across % SIZE[0] * 8), round(down % SIZE[1] * 8)
        cv2.circle(cover, centre, round(8 * radius), 210, -1, cv2.LINE_AA, 3)
    return veiled(picture, cv2.GaussianBlur(cover, (3, 3), 0))


def insects(picture, time):
    """Every five seconds a moth, lit by the camera and out of focus, flutters across in about one."""
    flight, since = divmod(time - ONSET, 5)
    cover = np.zeros_like(picture)
    if flight >= 0 and since < 1.3:
        start, end = np.random.default_rng(int(flight)).uniform(0, SIZE, (2, 2))
        streak = [
            start + (end - start) * t / 1.3 + 18 * np.sin([8 * t, 11 * t + flight])
            for t in (since, since + 0.05)
        ]
        cv2.line(cover, *np.int32(streak).tolist(), 255, 9)
    return veiled(lit(picture, 0.5), cv2.GaussianBlur(cover, (0, 0), 2))


def web(picture, time):
    """Threads close to the lens light up when the lamp comes on, and tremble in the wind."""
    cover = np.zeros_like(picture)
    for n, end in enumerate([(90, 0), (352, 70), (352, 170), (210, 200)] if time > ONSET else ()):
        hub = round(280 + 9 * math.sin(2.1 * time + n / 4)), round(45 + 6 * math.sin(3.3 * time))
        cv2.line(cover, hub, end, 150, 3)
    return veiled(picture, cv2.GaussianBlur(cover, (0, 0), 2))


def lens_drops(picture, time):
    """Drops land one by one, and blur and magnify what is behind them. Every other one slides down."""
    places = np.random.default_rng(8).uniform((20, 20), (330, 170), (8, 2))
    for n, (x, y) in enumerate(places[: math.ceil(max(time - ONSET, 0) / 5)].tolist()):
        y += n % 2 * 2 * (time - ONSET - 5 * n)
        cover = cv2.blur(cv2.circle(np.zeros_like(picture), (round(x), round(y)), 11, 255, -1), (7, 7)) / 255
        bent = cv2.warpAffine(
            picture, cv2.getRotationMatrix2D((x, y), 0, 1.6), SIZE, None, 1, cv2.BORDER_REFLECT
        )
        picture = cv2.blendLinear(
            lit(cv2.blur(bent, (7, 7)), 1.1), picture, np.float32(cover), np.float32(1 - cover)
        )
    return picture


def smears(picture, time):
    """Lost packets drag one row down the rest of the picture."""
    if ONSET <= time < 60 and time % 10 < 1.8:
        row = 60 + int(time) // 10 * 12
        picture[row:] = picture[row]
    return picture


NUISANCES = {
    "none": None,
    "shake": shake,
    **{
        effect.__name__: effect
        for effect in (
            *(clouds, exposure_steps, infrared, headlights, tree_shadow, leaves),
            *(snow, insects, web, lens_drops, smears, compression_pulses, clock),
        )
    },
}


@cache
def spoiled(nuisance):
    return track([*walkers(SECONDS, every=3), ODD], SECONDS, effect=NUISANCES[nuisance], warmup=ONSET - 5)


@either_way
@pytest.mark.parametrize("nuisance", NUISANCES)
def test_only_the_real_event_is_found(nuisance, online):
    found = spoiled(nuisance).events(online)
    assert cues(found) == ["direction"], summary(found)
    assert follows(found[0], ODD) > 0.8


@cache
def freezing():
    """For 8 s in every 20 the recorder repeats its last picture, noise and all, and then jumps ahead."""

    def pictures():
        for picture, time in film([*walkers(100, every=3), scenes.wrong_way(81)], 100):
            if time % 20 < 12:
                held = picture
            yield held, time

    return scenes.track_clips([("scene", None, pictures())], warmup=20)


@either_way
def test_a_frozen_picture_is_not_watched_and_its_end_is_no_event(online):
    found = freezing().events(online)
    assert [(event.cue, event.start // 10) for event in found] == [("direction", 8)], summary(found)
    assert [(gap.cause, round(gap.start)) for gap in freezing().unwatched] == [
        ("frozen", start) for start in range(12, 100, 20)
    ]


@cache
def covered():
    def cover(picture, time):
        return np.full_like(picture, 12) if 40 <= time < 60 else picture

    return track([*walkers(80), scenes.wrong_way(66)], 80, effect=cover, fps=5)


@either_way
def test_a_covered_camera_is_one_event_and_remembers_its_view(online):
    found = covered().events(online)
    assert [(e.cue, e.start // 5 * 5) for e in found] == [("view", 40), ("direction", 65)], summary(found)


@cache
def turned():
    pictures = [
        *film(walkers(30), 30),
        *film([*walkers(100, seed=3), scenes.runner(90)], 70, start=30, effect=lambda p, _: cv2.flip(p, -1)),
    ]
    return scenes.track_clips([("scene", None, pictures)], warmup=20)


@either_way
def test_a_turned_camera_is_one_event_and_learns_the_new_view(online):
    found = turned().events(online)
    assert [(e.cue, round(e.start / 5) * 5) for e in found] == [("view", 30), ("fast", 90)], summary(found)


# The stage alone looks the same all along, as few real places do.
SHEDS = np.kron(np.random.default_rng(9).integers(0, 50, (10, 32), np.uint8), np.ones((20, 22), np.uint8))
SHEDS[50:150] = 0


@cache
def patrol():
    """Two presets side by side, 15 s at each. Traffic goes right at one, and left at the other."""
    here = film(walkers(192), 192, fps=5)
    there = film(
        [*walkers(192, seed=3), scenes.wrong_way(179)], 192, fps=5, effect=lambda p, _: cv2.flip(p, -1)
    )

    def pictures():
        for (left, time), (right, _) in zip(here, there, strict=True):
            x = round(SIZE[0] * np.interp(time % 32, (15, 16, 31, 32), (0, 1, 1, 0)))
            yield cv2.subtract(np.hstack([left, right]), SHEDS)[:, x : x + SIZE[0]], time

    return scenes.track_clips([("scene", None, pictures())], warmup=30)


@either_way
def test_a_patrolling_camera_keeps_a_model_for_each_preset(online):
    found = during(patrol().events(online), 32, 192)  # in its first round, each preset is a new view
    assert [(event.cue, event.start // 16) for event in found] == [("direction", 11)], summary(found)
    assert len({view for tracks in patrol().tracks for view in tracks.frames["view"].tolist()}) == 2
