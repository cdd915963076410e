"""The default method's tracks, against motion that is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddwatch.features.camera import motion as camera
from oddwatch.features.flow.describer import TRUST, MotionDescriber
from oddwatch.features.flow.matching import Layers, match_patches

SIZE = (352, 200)


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(SIZE[::-1]), None, 1.2)
    return cv2.normalize(noise, None, 20, 200, cv2.NORM_MINMAX, cv2.CV_8U)


def warped(picture, matrix):
    return cv2.warpAffine(picture, np.float32(matrix), SIZE, borderMode=cv2.BORDER_REFLECT)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(dx=st.floats(-12, 12), dy=st.floats(-12, 12), gain=st.sampled_from([1, 1, 0.8, 1.2]))
def test_patches_are_matched_from_afar_or_under_other_light(dx, dy, gain):
    before, guess = texture(0), (0, 0) if gain == 1 else (dx + 1, dy - 1)
    after = cv2.convertScaleAbs(warped(before, [[1, 0, dx], [0, 1, dy]]), alpha=gain)
    points = np.random.default_rng(1).uniform(30, 170, (40, 2)).astype(np.float32)
    found = match_patches(Layers.of(before), Layers.of(after), points, np.full_like(points, guess), 0.1)
    assert np.median(np.hypot(*(found[:, :2] - (dx, dy)).T)) < 0.3


def test_the_motion_of_the_camera_is_recovered():
    before, truth = texture(0), cv2.getRotationMatrix2D((150, 90), 0.8, 1.01) + np.eye(2, 3, 2) * 3
    pair = Layers.of(before), Layers.of(warped(before, truth))
    motion, slack = camera.camera_motion(*pair, camera.find_landmarks(before), camera.STILL, 0.1)
    corners = np.array([[0, 0], SIZE])
    np.testing.assert_allclose(camera.move(corners, motion), camera.move(corners, truth), atol=0.3)
    assert slack < 1


@pytest.mark.parametrize("fps", [5, 10])
@pytest.mark.parametrize("pan", [0, 20])
def test_a_thing_has_its_velocity_against_the_scene_and_the_scene_has_none(fps, pan):
    describer, ground, thing = MotionDescriber(SIZE), texture(0), texture(1)[:40, :24]
    assert describer.size == SIZE
    for number in range(2 * fps + 1):
        time, picture = number / fps, ground.copy()
        x, y = round(100 + 40 * time), round(60 + 10 * time)
        picture[y : y + 40, x : x + 24] = thing
        (cuboids,) = describer.push(warped(picture, [[1, 0, pan * time], [0, 1, 0]]), time)
    sure = cuboids.traits[:, TRUST] > 0.8
    np.testing.assert_allclose(np.median(cuboids.velocity[sure], axis=0) * SIZE[1], (40, 10), atol=2)
    assert np.abs(cuboids.points[sure] * SIZE - (x + 12 + pan * time, y + 20)).max() < 30
