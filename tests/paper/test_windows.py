import numpy as np
import pytest

from oddwatch.features.cuboids import Cuboids
from oddwatch.features.observer import Observation
from oddwatch.model.paper.windows import Grid, slabs_of
from oddwatch.settings import PaperSettings

VIEW = (512, 384)


def footage(clocks, points=(), breaks=()):
    """Observations that each have a cuboid at every one of the points, in pixels."""
    places = (np.reshape(points, (-1, 2)) / VIEW).astype(np.float32)
    cuboids = Cuboids(places, np.ones((len(places), 162), np.float32), np.zeros_like(places))
    return [
        Observation("", n, clock, VIEW, 0.1, np.zeros(0), cuboids, clock, n not in breaks)
        for n, clock in enumerate(clocks)
    ]


def test_at_the_papers_size_and_rate_a_window_is_80_by_80_by_40():
    settings = PaperSettings(window_seconds=1.6)
    every_other_pixel = np.mgrid[161:350:2, 121:280:2].reshape(2, -1).T
    slab = slabs_of(footage(np.arange(100) / 25, every_other_pixel), settings)[2]

    window = max(slab.windows(Grid(VIEW, settings)), key=lambda window: len(window.members))

    assert [len(np.unique(axis)) for axis in window.positions.T] == [80 // 2, 80 // 2, 40]


@pytest.mark.parametrize("stride", [0.1, 0.5, 1])
@pytest.mark.parametrize("step", [0.04, 0.1, 1 / 3, 2.5])
def test_each_frame_is_scored_once_by_windows_that_cross_no_break(stride, step):
    clocks = np.cumsum(step * np.random.default_rng(0).uniform(0.5, 1.5, 120))
    settings = PaperSettings(stride=stride)

    slabs = slabs_of(footage(clocks, breaks=[50]), settings)

    assert [frame.frame for slab in slabs for frame in slab.frames[slab.scored]] == list(range(120))
    for slab in slabs:
        assert len({frame.frame < 50 for frame in slab.frames}) == 1
        assert slab.frames[-1].clock - slab.frames[0].clock <= settings.window_seconds + 0.01


@pytest.mark.parametrize("stride", [0.3, 0.5, 1])
def test_no_place_falls_between_windows(stride):
    points = np.mgrid[0:513:8, 0:385:8].reshape(2, -1).T
    settings = PaperSettings(stride=stride)
    (slab,) = slabs_of(footage([0], points), settings)

    held = {member for window in slab.windows(Grid(VIEW, settings)) for member in window.members.tolist()}

    assert len(held) == len(points)
