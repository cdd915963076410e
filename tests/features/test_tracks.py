"""Blocks of tracks come back from their bytes unchanged, and can be cut and joined."""

import math
from datetime import UTC, datetime

import numpy as np
import pytest

from oddwatch.features.tracks import CLUSTER, FRAME, POINT, Tracks, wall_seconds
from oddwatch.store.state_file import state_from_bytes, state_to_bytes


def table(dtype, clocks, random):
    rows = np.zeros(len(clocks), dtype)
    for name in dtype.names:
        shape = rows[name].shape
        rows[name] = random.random(shape) < 0.5 if dtype[name].kind == "b" else random.uniform(0, 200, shape)
    rows["clock"] = np.sort(clocks)
    return rows


def block(frames=50, points=120, start=1.7e9):
    random, clocks = np.random.default_rng(points), 5 + np.arange(frames) / 10
    tables = [
        table(dtype, times, random)
        for dtype, times in (
            (FRAME, clocks),
            (POINT, random.choice(clocks, points)),
            (CLUSTER, random.choice(clocks, 2 * points)),
        )
    ]
    features = {"coat": random.random((points, 3), np.float32), "größe": np.full((points, 1), np.nan, "f4")}
    return Tracks("a.mp4", start, *tables, features)


def assert_same(a, b):
    assert (a.source, a.features.keys()) == (b.source, b.features.keys())
    np.testing.assert_equal((a.start, a.features), (b.start, b.features))
    for name in ("frames", "points", "clusters"):
        assert getattr(a, name).dtype == getattr(b, name).dtype
        assert np.array_equal(getattr(a, name), getattr(b, name)), name


@pytest.mark.parametrize(
    "shape", [{}, {"points": 0}, {"frames": 1, "points": 1}, {"start": math.nan}], ids=str
)
def test_a_block_comes_back_from_its_bytes_and_from_its_state(shape):
    tracks = block(**shape)
    assert_same(Tracks.from_bytes("a.mp4", tracks.to_bytes()), tracks)
    assert_same(Tracks.from_state(state_from_bytes(state_to_bytes(tracks.state()), "state")), tracks)


@pytest.mark.parametrize("cut", [1, 17, 49])
def test_the_parts_of_a_block_hold_their_own_points_and_join_up_again(cut):
    tracks = block()
    parts = [tracks.between(0, cut), tracks.between(cut, 50)]
    for part in parts:
        assert {*part.points["clock"], *part.clusters["clock"]} <= {*part.frames["clock"]}
        assert_same(Tracks.from_bytes("a.mp4", part.to_bytes()), part)
    assert_same(Tracks.joined(parts), tracks)


def test_real_time_follows_the_cameras_wall_clock():
    tracks, noon = block(), datetime(2024, 5, 1, 12)
    tracks.frames["time"] = tracks.frames["clock"] + 30
    rows = np.arange(len(tracks.points))
    for start in (noon, noon.replace(tzinfo=UTC)):
        since_noon = tracks.dated(start).when(rows) - wall_seconds(noon)
        assert since_noon == pytest.approx(tracks.points["clock"] + 30, abs=1e-3)
    assert np.isnan(tracks.dated(None).when(rows)).all()
