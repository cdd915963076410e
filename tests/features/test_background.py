"""The background holds the empty scene, and the network is asked only where something differs from it."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scenes import SIZE, film, gather, track_clips

from oddwatch import Detector, Settings
from oddwatch.demo.stage import Actor, Stage, crossing
from oddwatch.features.detect import network
from oddwatch.features.detect.background import BackgroundModel
from oddwatch.features.detect.empty_scene import empty_scene
from oddwatch.features.detect.planes import STRIDE, LogImage
from oddwatch.features.detect.windows import windows_for
from oddwatch.features.geometry import iou
from oddwatch.features.observer import ArrayPicture

TALL = 0.35
BOX = (150, 62, 202, 138)  # round someone of that height who stands in the middle


def image(actors=(), time=0, gain=1.0):
    picture = ArrayPicture(cv2.convertScaleAbs(Stage(list(actors), SIZE).draw(time), alpha=gain))
    return LogImage.of(picture.grey(*SIZE), picture.chroma(*SIZE))


def standing(until, height=TALL):
    """In the middle from the start, and then walking off."""
    return Actor(((0, 0.5, 0.68), (until, 0.5, 0.68), (until + 4, 1.15, 0.68)), 3, height)


def wrong_pixels(scene, gain=1.0):
    return np.count_nonzero(cv2.absdiff(scene.grey(), image(gain=gain).grey()) > 25)


@pytest.mark.parametrize("until", [2, 14], ids=["briefly", "for most of the time"])
def test_whoever_is_in_the_first_frame_is_not_in_the_background(until):
    samples = [image([standing(until)], time) for time in range(0, 21, 2)]
    assert wrong_pixels(samples[0]) > 400
    assert wrong_pixels(empty_scene(samples, None)) < 20


def test_another_clip_shows_what_is_behind_someone_who_never_moves_even_in_other_light():
    assert wrong_pixels(empty_scene([image([standing(99)], gain=0.6)] * 5, image()), gain=0.6) < 20


def test_someone_in_the_earlier_scene_is_not_carried_over():
    assert wrong_pixels(empty_scene([image()] * 5, image([standing(99)]))) < 20


def test_the_scene_follows_the_light_also_under_a_subject():
    model, before = BackgroundModel(image()), image().level
    for step in range(60):
        picture = image([standing(99)])
        picture.level -= np.linspace(0, 0.006 * step, SIZE[0], dtype=np.float32)
        model.compare(picture, before)
        model.learn(picture, [BOX], 0.4)
        before = picture.level
    wanted = image().level - np.linspace(0, 0.006 * step, SIZE[0])
    assert np.count_nonzero(np.abs(model.scene.level - wanted) > 0.04) < 20  # on the figure's outline
    rows, columns = np.nonzero(model.changed)
    assert len(rows) > 20 and BOX[0] <= STRIDE * columns.min() and STRIDE * columns.max() <= BOX[2]


def test_water_that_never_rests_is_not_taken_for_a_change_of_light():
    def rippling(actors, seed):
        picture = image(actors)
        ripples = np.random.default_rng(seed).normal(0, 0.12, (SIZE[1] // 2, SIZE[0] // 2))
        picture.level += np.kron(ripples, np.ones((2, 2)))
        return picture

    model = BackgroundModel(image())
    for step in range(40):
        picture = rippling([standing(99)] * (step > 30), step)
        model.compare(picture, rippling([], step + 100).level)
        model.learn(picture, [BOX] * (step > 30), 0.4)
    assert wrong_pixels(model.scene) < 20
    assert 0 < model.changed.mean() < 0.05


def test_someone_who_stays_still_is_still_there():
    waits = Actor(((25, -0.1, 0.68), (29, 0.5, 0.68), (200, 0.5, 0.68)), 3, TALL)
    (visit,) = track_clips([("a", None, film([waits], 150, fps=5))], warmup=20).subjects
    times = [point.time for point in visit.parts[0].track]
    assert times[0] < 27 and times[-1] > 149
    assert np.diff(times).max() <= 0.7


def test_live_the_spot_that_someone_has_left_heals_and_is_no_subject():
    detector = Detector(Settings(warmup=0.1))
    updates = [detector.push(*frame) for frame in film([standing(2)], 16, fps=5)] + [detector.flush()]
    assert max(visit.parts[0].end for visit in gather(updates, "subjects")) < 7
    assert np.count_nonzero(cv2.absdiff(gather(updates, "backgrounds")[-1].grey, image().grey()) > 25) < 20


def test_the_network_runs_only_while_something_is_there(monkeypatch):
    detector, looked, detect = Detector(Settings(warmup=0.1)), [], network.detect

    def noting(picture, background, before, windows):
        looked.extend((detector.seconds_seen, window) for window in windows)
        return detect(picture, background, before, windows)

    monkeypatch.setattr(network, "detect", noting)
    for frame in film([crossing(10)], 30, fps=5):
        detector.push(*frame)
    assert 10 <= looked[0][0] < 11 and 18 < looked[-1][0] < 21
    assert all(
        (right - left) * (bottom - top) < 0.2 * np.prod(SIZE) for _, (left, top, right, bottom) in looked
    )


def test_it_sees_a_coat_that_differs_from_the_ground_only_in_colour():
    ground = np.full((*SIZE[::-1], 3), 128, np.uint8)
    figure = np.abs(Stage([standing(9)], SIZE).draw(0).astype(int) - Stage([], SIZE).draw(0)).max(axis=2) > 10
    scene, picture = (
        ArrayPicture(p) for p in (ground, np.where(figure[..., None], np.uint8([220, 90, 82]), ground))
    )
    scene, picture = (LogImage.of(p.grey(*SIZE), p.chroma(*SIZE)) for p in (scene, picture))
    assert np.abs(picture.level - scene.level).max() < 0.01
    model = BackgroundModel(scene)
    model.compare(picture, scene.level)
    found = network.detect(picture, scene, scene.level, windows_for(model.changed, []))
    rows, columns = np.nonzero(figure)
    assert iou(found.boxes[0], (columns.min(), rows.min(), columns.max(), rows.max())) > 0.6


@settings(max_examples=100, deadline=None, derandomize=True)
@given(seed=st.integers(0, 9999), share=st.sampled_from([0.0005, 0.002, 0.02]))
def test_windows_hold_every_change_once_and_are_whole_tiles(seed, share):
    changed = (np.random.default_rng(seed).random((50, 88)) < share).astype(np.uint8)
    covered = np.zeros((400, 400), int)
    for left, top, right, bottom in windows_for(changed, []):
        assert left >= 0 and top >= 0 and left % STRIDE == top % STRIDE == 0
        assert (right - left) % network.TILE == (bottom - top) % network.TILE == 0
        covered[top:bottom, left:right] += 1
    assert covered.max(initial=0) <= 1 and covered[:200:STRIDE, :352:STRIDE][changed > 0].all()


def test_the_weights_are_small_enough_to_ship():
    assert network.WEIGHTS.stat().st_size < 2_000_000
