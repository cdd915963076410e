"""The tracker, on boxes whose truth is known, and its numerics against independent solvers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from oddwatch import Detections, OddwatchError
from oddwatch.features.flow.field import Flow
from oddwatch.features.track import kalman
from oddwatch.features.track.appearance import VALUES
from oddwatch.features.track.assignment import best_pairs
from oddwatch.features.track.tracker import Tracker

STEP = 0.4
NO_FLOW = Flow(*(np.zeros(shape, np.float32) for shape in (0, 0, (0, 2), 0, 0, 0)))
PERSON, THING = (1, 0, 0, 0), (0, 0, 0, 1)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(rows=st.integers(0, 12), columns=st.integers(0, 12), seed=st.integers(0, 999))
def test_the_assignment_gains_as_much_as_scipys(rows, columns, seed):
    gains = np.random.default_rng(seed).normal(size=(rows, columns)).round(1)  # with ties
    pairs = best_pairs(gains)
    assert len({row for row, _ in pairs}) == len({column for _, column in pairs}) == len(pairs)
    assert all(gains[pair] > 0 for pair in pairs)
    best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
    assert sum(gains[pair] for pair in pairs) == pytest.approx(best)


def test_the_filter_is_the_textbook_kalman_filter():
    random, box = np.random.default_rng(0), kalman.BoxFilter.of((0, 0, 10, 30))
    state, covariance = np.array([box.x, 0.0]), np.diag([box.position_variance, box.velocity_variance])
    for step in range(30):
        t, measured, is_box = random.uniform(0.1, 1), random.normal(5, 3), step % 3 > 0
        move, noise = np.array([[1, t], [0, 1]]), np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        state, covariance = move @ state, move @ covariance @ move.T + kalman._ACCELERATION**2 * noise
        sees, error = (np.array([1, 0]), 2 * kalman._JITTER) if is_box else (np.array([0, 1]), 0.3)
        gain = covariance @ sees / (sees @ covariance @ sees + error**2)
        state, covariance = (
            state + gain * (measured - sees @ state),
            covariance - np.outer(gain, sees @ covariance),
        )

        box.predict(t)
        if is_box:
            box.see_box((measured - 5, 0, measured + 5, 30), 2, t)
        else:
            box.see_velocity(measured, 0, 0.3)
        assert (box.x, box.vx, box.covariance) == pytest.approx((*state, covariance[0, 1]))


def seen(x, score=0.8, category=PERSON, coat=0, y=100, height=36):
    return (x - height / 6, y - height, x + height / 6, y), score, category, coat


def follow(frames, moving=True):
    """For each frame, the id of the confirmed track that took each of its boxes, or 0."""
    tracker, ids = Tracker((320, 216)), []
    for number, boxes in enumerate(frames):
        clock = number * STEP
        corners, scores, categories, coats = zip(*boxes, strict=True) if boxes else [()] * 4
        found = Detections(corners, scores, categories).checked()
        looks = np.repeat(np.float32(coats), VALUES).reshape(-1, VALUES)
        tracker.predict(NO_FLOW, clock, STEP)
        tracker.correct(found, looks, np.full(len(found), moving), NO_FLOW, clock)
        owners = {tuple(track.last): track.id for track in tracker.tracks if not track.missed}
        ids.append([owners.get(tuple(box), 0) for box in found.boxes.tolist()])
    return ids


def walk(count, start=20, step=12, **how):
    return [[seen(start + n * step, **how)] for n in range(count)]


def test_a_walker_is_tentative_and_then_one_subject():
    assert follow(walk(12)) == [[0]] + [[1]] * 11


def test_weak_boxes_continue_a_track_but_start_none():
    assert follow(walk(5) + walk(6, 80, score=0.25))[-1] == [1]
    assert follow(walk(12, score=0.25)) == [[0]] * 12


@pytest.mark.parametrize(("hidden", "subject"), [(5, 1), (12, 2)])
def test_a_lost_track_is_found_again_for_a_while(hidden, subject):
    frames = walk(22)
    frames[6 : 6 + hidden] = [[]] * hidden
    assert follow(frames)[-1] == [subject]


@pytest.mark.parametrize(
    ("category", "lying", "lasts"), [(THING, 0, 45), (PERSON, 0, 1800), (PERSON, 1, None)]
)
def test_what_keeps_still_becomes_scenery_unless_it_is_someone_who_lies(category, lying, lasts):
    tracker, ended = Tracker((320, 216)), None
    for clock in [*np.arange(0, 4, STEP), *range(5, 4000, 5)]:
        found = Detections([seen(min(20 + 20 * clock, 100))[0]], [0.8], [category], [lying]).checked()
        tracker.predict(NO_FLOW, clock, STEP if clock < 5 else 5)
        tracker.correct(found, np.zeros((1, VALUES), np.float32), np.array([clock < 4]), NO_FLOW, clock)
        if tracker.end_still(clock):
            ended = clock
            break
    assert ended == (lasts and pytest.approx(lasts, abs=12))


def test_two_who_cross_keep_their_tracks_though_one_is_hidden():
    frames = [a + b for a, b in zip(walk(20), walk(20, 248, -12), strict=True)]
    frames[9].pop(), frames[10].pop()
    ids = follow(frames)
    assert ids[3] == ids[-1] == [1, 2]


def test_two_who_meet_and_go_back_are_told_apart_by_their_coats():
    places = [*range(20, 141, 12), *range(128, 19, -12)]
    ids = follow([[seen(x), seen(292 - x, coat=1)] for x in places])
    assert ids[3] == ids[-1] == [1, 2]


def test_a_sharp_turn_keeps_the_track():
    assert follow(walk(10) + walk(8, 116, -12))[-1] == [1]


def test_whoever_enters_where_another_left_is_another():
    assert follow([*walk(8, 232), [], *walk(5, 314, -12)])[-1] == [2]


@pytest.mark.parametrize(
    ("how", "moving", "confirmed"),
    [
        ({"height": 80}, False, 1),
        ({}, True, 1),
        ({}, False, 0),
        ({"category": THING}, True, 0),
        ({"score": 0.45}, True, 0),
    ],
    ids=["someone still", "someone small who stirs", "a bottle", "a flag", "leaves"],
)
def test_what_goes_nowhere_must_plainly_be_someone(how, moving, confirmed):
    assert follow(walk(20, 100, 0, **how), moving)[-1] == [confirmed]


def test_confidence_is_each_tracks_own():
    tracker = Tracker((320, 216))
    for n in range(12):
        boxes = [seen(20 + 12 * n)[0], seen(20 + 12 * n, y=180)[0]]
        tracker.predict(NO_FLOW, n * STEP, STEP)
        found = Detections(boxes, [0.9, 0.45]).checked()
        tracker.correct(found, np.zeros((2, VALUES)), np.ones(2, bool), NO_FLOW, n * STEP)
    sure, doubtful = (track.confidence for track in tracker.tracks)
    assert sure == 1 and 0 < doubtful < 0.7


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [([[0, 0, 5, 5]] * 2, "1 rows"), ([[0, 0, 5, np.nan]], "finite"), ([[10, 10, 5, 5]], "left, top, right")],
)
def test_unusable_detections_are_refused_with_the_cause(boxes, cause):
    with pytest.raises(OddwatchError, match=cause):
        Detections(boxes, [0.9]).checked()
