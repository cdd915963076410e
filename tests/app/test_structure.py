"""What counts as a lasting change, on drawn pictures in every kind of light."""

import cv2
import numpy as np
import pytest

from oddwatch.app.search.structure import lasting_changes

AREA = (0.42, 0.45, 0.14, 0.24)
GROUND = cv2.resize(
    np.random.default_rng(0).uniform(110, 170, (27, 40)), (320, 216), interpolation=cv2.INTER_CUBIC
)


def picture(index, crate, night=None):
    """Days and nights take turns. Under infrared the crate is lighter than the ground, and by day darker."""
    random = np.random.default_rng(index)
    night = index // 6 % 2 if night is None else night
    scene = GROUND.copy()
    if crate:
        scene[102:144, 140:174] = (190 if night else 80) + np.indices((42, 34))[0] // 9 % 2 * 25
    x = np.arange(320) + 0.6 * np.arange(216)[:, None]
    shade = 1 - 0.5 / (1 + np.exp((x - random.uniform(0, 450)) / 8))
    light = 0.45 * np.exp(-(((x - 200) / 260) ** 2)) if night else shade * random.uniform(0.7, 1.3)
    return (scene * light + random.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("count", "present", "changes"),
    [
        (60, lambda n: True, []),
        (60, lambda n: False, []),
        (60, lambda n: n < 27, [27]),
        (60, lambda n: n < 30, [30]),  # at nightfall
        (60, lambda n: n < 59, [59]),
        (2, lambda n: n == 1, [1]),
        (60, lambda n: 15 <= n < 40, [15, 40]),
        (60, lambda n: n in (20, 21), []),
        (60, lambda n: n // 10 % 2, []),
    ],
    ids=[
        "stays",
        "empty",
        "taken",
        "at dusk",
        "at the end",
        "one clip",
        "left and taken",
        "passing",
        "daily",
    ],
)
def test_only_what_lasts_is_a_change_whatever_the_light(count, present, changes):
    assert lasting_changes(count, lambda n: picture(n, present(n)), AREA) == changes


@pytest.mark.parametrize("crate", [True, False])
def test_the_only_nightfall_is_no_change(crate):
    assert lasting_changes(12, lambda n: picture(n, crate), AREA) == []


def test_a_turned_camera_is_no_change():
    assert lasting_changes(20, lambda n: np.roll(picture(n, False, False), 45 * (n > 9), axis=1), AREA) == []


def test_among_very_many_pictures_few_are_looked_at():
    looked = []
    assert lasting_changes(50_000, lambda n: looked.append(n) or picture(n % 24, n < 31_234), AREA) == [
        31_234
    ]
    assert len(looked) < 400
