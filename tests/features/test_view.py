"""A camera's view is known again under any light, after any drift and at each preset of a patrol."""

from itertools import groupby

import cv2
import numpy as np
import pytest

from oddwatch.demo.stage import Stage, walkers
from oddwatch.features.camera.condition import ConditionMonitor
from oddwatch.features.camera.views import MOST_VIEWS, ViewTracker
from oddwatch.store.state_file import state_from_bytes, state_to_bytes

WIDTH, HEIGHT = 80, 54
STEP = 0.2
STILL = np.eye(2, 3, dtype=np.float32)


def town(seed, size=(4000, 300)):
    random = np.random.default_rng(seed)
    picture = np.full(size[::-1], 120, np.uint8)
    for x, y, w, h, turn, grey in random.uniform(0, (*size, 16, 16, 90, 255), (size[0] * size[1] // 50, 6)):
        cv2.fillConvexPoly(picture, cv2.boxPoints(((x, y), (w, h), turn)).astype(np.int32), grey)
    return cv2.GaussianBlur(picture, (0, 0), 0.7)


TOWN = town(0)


def look(x=0.0, y=0.0):
    """What a camera sees that has panned by this many picture heights."""
    return cv2.getRectSubPix(TOWN, (WIDTH, HEIGHT), (100 + x * HEIGHT, 100 + y * HEIGHT)).astype(np.float32)


def track(picture_at, seconds, pan=None, gaps=(), restoring=False):
    """The state at each time. `pan(time)` is the camera's position as its motion was measured."""
    tracker, monitor, states, random = ViewTracker(), ConditionMonitor(), {}, np.random.default_rng(1)
    for time in (round(n * STEP, 1) for n in range(round(seconds / STEP))):
        picture = np.clip(picture_at(time) + random.normal(0, 0.7, (HEIGHT, WIDTH)), 0, 255).astype(np.uint8)
        camera = STILL.copy()
        if pan:
            camera[:, 2] = np.subtract(pan(time - STEP), pan(time))
        monitor.update(picture, "", time)
        states[time] = tracker.update(picture, camera, STEP, time not in gaps, monitor.condition)
        if restoring:
            saved, tracker = state_to_bytes(tracker.state()), ViewTracker()
            tracker.restore(state_from_bytes(saved, "tracker"))
    return states, tracker


def views(states):
    return [view for view, _ in groupby(state.view for state in states.values())]


def alarms(states):
    return [next(run) for raised, run in groupby(states, lambda time: states[time].alarm) if raised]


def offset(state):
    return (0, 0) if state.drift is None else tuple(-state.drift[:, 2])


def infrared(picture):
    """Other things are bright, and only what is near is lit."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return (130 + 110 * np.cos(picture / 70)) * 0.5 * np.exp(-((x - 40) ** 2 + (y - 54) ** 2) / 35**2)


@pytest.mark.parametrize("gaps", [(), (20, 40)])
@pytest.mark.parametrize("night", [infrared, lambda p: 0.1 * p, lambda p: 0.4 * (255 - p)])
def test_day_and_night_are_one_view(night, gaps):
    states, _ = track(
        lambda t: 0 * look() if 20 <= t < 21 else night(look()) if 20 <= t < 40 else look(), 50, gaps=gaps
    )
    assert (views(states), alarms(states)) == ([0], [])
    assert not any(state.moving or state.drift is not None for state in states.values())


@pytest.mark.parametrize("misleading", [False, True])
def test_someone_who_fills_most_of_the_picture_is_no_change_of_view(misleading):
    def place(time):
        return round(np.interp(time, (15, 20, 30, 35), (-62, 8, 8, 82)))

    def picture_at(time):
        picture, left = look(), place(time)
        columns = np.arange(max(left, 0), min(left + 60, WIDTH))
        picture[:, columns] = look(20)[:, columns - left]
        return picture

    def measured(time):
        return (-np.clip(place(time), 0, 20) / HEIGHT, 0)

    states, _ = track(picture_at, 40, pan=measured if misleading else None)
    assert (views(states), alarms(states)) == ([0], [])
    assert offset(states[25]) == offset(states[39]) == (0, 0)


def test_shake_is_followed_and_errors_do_not_add_up():
    def shake(time):
        return 0.03 * np.sin(7 * time), 0.02 * np.sin(11 * time)

    states, _ = track(lambda t: look(*shake(t)), 40, pan=lambda t: np.add(shake(t), 0.004 * t))
    assert (views(states), alarms(states)) == ([0], [])
    assert not any(state.moving for state in states.values())
    assert max(np.abs(np.subtract(offset(state), shake(t))).max() for t, state in states.items()) < 0.008


def test_a_jump_at_a_join_is_registered_at_once():
    states, _ = track(lambda t: look(0.15, -0.08) if t >= 15 else look(), 20, gaps=[15])
    assert (views(states), alarms(states), states[15].moving) == ([0], [], False)
    assert offset(states[15]) == pytest.approx((0.15, -0.08), abs=0.008)


def patrol(time):
    """Three presets, with 12 s at each and a move of 1 s."""
    presets = np.array([(0, 0), (0.9, 0.1), (0.4, 0.7)])
    number, share = int(max(time, 0) // 13), np.clip(max(time, 0) % 13 - 12, 0, 1)
    return presets[number % 3] * (1 - share) + presets[(number + 1) % 3] * share


@pytest.mark.parametrize("measured", [patrol, None])
def test_a_patrol_keeps_its_presets_and_alarms_only_when_turned_elsewhere(measured):
    states, tracker = track(lambda t: look(*patrol(t)) if t < 112 else look(9), 120, pan=measured)
    assert views(states) == [0, 1, 2] * 3 + [3] and tracker.views == [0, 1, 2, 3]
    assert [time for time in alarms(states) if time > 39] == [pytest.approx(114, abs=0.5)]
    for time, state in states.items():
        if 39 <= time < 112 and 0.5 < time % 13 < 12:
            assert not state.moving and state.drift is None
        elif 12.1 < time % 13 < 12.9 and time < 112:
            assert state.moving or state.drift is not None


@pytest.mark.parametrize(
    "cover", [0, 255, np.linspace(40, 200, WIDTH) + 30 * np.sin(np.arange(HEIGHT) / 4)[:, None]]
)
def test_a_cover_is_one_alarm_and_the_view_is_remembered(cover):
    states, _ = track(lambda t: 0 * look() + cover if 15 <= t < 45 else look(), 50)
    assert alarms(states) == [pytest.approx(17, abs=0.5)]
    assert states[45.4] == (0, False, None, False, False)


def test_darkness_that_falls_slowly_or_between_clips_is_no_cover():
    assert alarms(track(lambda t: look() * 0.9 ** max(t - 15, 0), 90)[0]) == []
    assert alarms(track(lambda t: look() * (t < 15), 25, gaps=[15])[0]) == []


def test_a_camera_turned_between_clips_alarms_and_its_return_does_not():
    states, _ = track(lambda t: look(5 * (15 <= t < 35)), 40, gaps=[15, 35])
    assert (views(states), alarms(states)) == ([0, 1, 0], [pytest.approx(17, abs=0.5)])


def test_a_camera_that_was_never_fixed_raises_no_alarm_and_is_followed():
    def pan(time):
        return 0.05 * time, 0.03 * np.sin(time)

    states, _ = track(lambda t: look(*pan(t)), 40, pan=pan)
    assert alarms(states) == [] and len(views(states)) == 1
    assert sum(state.renewed for state in states.values()) > 3
    assert not any(state.moving for state in states.values())


def test_a_pan_along_straight_lines_is_followed():
    stage = Stage(walkers(30), (4 * WIDTH, 4 * HEIGHT))

    def pan(time):
        return np.clip(0.05 * (time - 15), 0, 0.25), 0

    def picture_at(time):
        grey = np.roll(
            cv2.cvtColor(stage.draw(time), cv2.COLOR_RGB2GRAY), -round(4 * HEIGHT * pan(time)[0]), 1
        )
        return cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)

    states, _ = track(picture_at, 25, pan=pan)
    assert max(abs(offset(state)[0] - pan(time)[0]) for time, state in states.items()) < 0.015


@pytest.mark.parametrize("turn", [np.flipud, np.flip, lambda picture: np.roll(picture, HEIGHT // 2, axis=0)])
def test_scenes_that_share_only_long_lines_are_two_views(turn):
    stage = Stage(walkers(20), (4 * WIDTH, 4 * HEIGHT))

    def picture_at(time):
        grey = cv2.cvtColor(stage.draw(time), cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        return turn(small) if time >= 15 else small

    states, _ = track(picture_at, 20)
    assert (views(states), len(alarms(states))) == ([0, 1], 1)


def test_views_are_bounded_and_the_home_view_stays():
    states, tracker = track(lambda t: look(2 * ((t - 12) // 3) if 15 <= t < 90 else 0), 92)
    assert views(states) == [*range(26), 0]
    assert len(tracker.views) == MOST_VIEWS


def test_a_restored_tracker_goes_on_the_same():
    unbroken, restored = (
        track(lambda t: look(*patrol(t)), 45, patrol, restoring=r)[0] for r in (False, True)
    )
    np.testing.assert_equal(restored, unbroken)
