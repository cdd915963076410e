"""From scores to events: linking, zones, lessons and joins."""

import cv2
import numpy as np
import pytest
from support import scenes
from support.scenes import SIZE, watch

from oddwatch import Detector, OddwatchError, Settings
from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.events.linking import link_events
from oddwatch.events.results import Detection, Evidence, FrameResult, Scale

SCALE = Scale(5, 0.4)


def link(*frames, breaks=()):
    """Each frame is a time and then (score, x) for each spot in it."""
    moments = [
        FrameResult(
            *("a", round(time * 10), time, (400, 100), time, time not in breaks, 0),
            [Detection(score, (x, 40, 10, 10), "fast", (0, 0), Evidence()) for score, x in spots],
        )
        for time, *spots in frames
    ]
    return [(event.start, event.end, event.score) for event in link_events(moments, SCALE, 5, [])]


def test_an_event_takes_in_its_weaker_start_and_end():
    assert link((0, (3, 0)), (1, (4, 0)), (2, (6, 5)), (3, (4, 9)), (4, (3, 9))) == [(1, 3, 6)]


def test_spots_that_never_pass_the_threshold_are_no_event():
    assert link((0, (4.9, 0)), (1, (4.9, 0))) == []


def test_a_subject_may_be_lost_for_a_moment_but_not_for_long():
    assert link((0, (6, 0)), (2.5, (7, 30)), (6, (8, 30))) == [(0, 2.5, 7), (6, 6, 8)]


def test_far_places_and_broken_footage_are_separate_events():
    assert len(link((0, (6, 0), (6, 300)), (0.2, (6, 0), (6, 300)))) == 2
    assert len(link((0, (6, 0)), (0.2, (6, 0)), breaks=[0.2])) == 2


def test_an_endless_incident_is_reported_in_pieces():
    assert len(link(*[(time, (6, 0)) for time in range(1500)])) == 3


LAWN = [[0, 0.78], [1, 0.78], [1, 1], [0, 1]]
ACTORS = [*walkers(62), scenes.on_the_lawn(40), crossing(55, 3, y=0.56, coat=3)]


@pytest.mark.parametrize(("mode", "found"), [("watch", ("place", ["lawn"])), ("ignore", ("fast", []))])
def test_a_zone_is_watched_or_ignored(mode, found):
    events, _ = watch(ACTORS, 62, zones=[{"name": "lawn", "mode": mode, "polygon": LAWN}])
    assert [(event.cue, event.zones) for event in events] == [found]


def test_a_mask_of_any_size_hides_what_is_black(tmp_path):
    mask = np.full((50, 33), 255, np.uint8)
    mask[36:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert [event.cue for event in watch(ACTORS, 62, mask=tmp_path / "mask.png")[0]] == ["fast"]


def play(detector, stage, start, seconds):
    updates = [detector.push(picture, start + time) for picture, time in stage.film(seconds, 5, start)]
    return [event for update in updates for event in update.ended]


def test_a_lesson_silences_only_its_like_and_can_be_undone():
    odd = [scenes.on_the_lawn(start) for start in (40, 60, 100)] + [scenes.runner(75)]
    stage, detector = Stage(walkers(120) + odd, SIZE), Detector(Settings(warmup=30, freeze=True))
    (first,) = play(detector, stage, 0, 55)
    detector.teach("lawn", first)
    assert [event.cue for event in play(detector, stage, 55, 35)] == ["fast"]
    detector.unteach("lawn")
    assert [event.cue for event in play(detector, stage, 90, 25)] == ["place"]


@pytest.mark.parametrize(("every", "seamless"), [(2.5, True), (0.8, False)])
def test_a_join_between_sources_is_not_motion(every, seamless):
    detector, after = Detector(Settings(warmup=20)), Stage(walkers(60, every=every), SIZE)
    events = play(detector, Stage(walkers(60), SIZE), 0, 40)
    updates = [detector.cut("next"), *(detector.push(*frame) for frame in after.film(10, 5, 40))]
    updates.append(detector.flush())
    assert events + [event for update in updates for event in update.ended] == []
    assert next(m for u in updates for m in u.moments if m.source == "next").follows == seamless


@pytest.mark.parametrize(
    ("frame", "time", "cause"),
    [
        (np.zeros((9, 9), float), 0, "uint8"),
        (np.zeros((9, 9, 2), np.uint8), 0, "grey or RGB"),
        (np.zeros((0, 9), np.uint8), 0, "must hold pixels"),
        (np.zeros((9, 9), np.uint8), float("nan"), "number of seconds"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(frame, time, cause):
    with pytest.raises(OddwatchError, match=cause):
        Detector().push(frame, time)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (48, 48, 3)])
@pytest.mark.parametrize("fps", [0.3, 10])
def test_noise_of_any_shape_gets_finite_scores(shape, fps):
    random, detector = np.random.default_rng(0), Detector(Settings(warmup=2))
    updates = [detector.push(random.integers(0, 256, shape, np.uint8), n / fps) for n in range(60)]
    scores = [moment.score for update in [*updates, detector.flush()] for moment in update.moments]
    assert len(scores) >= 30 and np.isfinite(scores).all()
