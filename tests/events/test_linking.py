"""From scripted frame results to events: trails, lulls, authors, lessons and zones."""

from dataclasses import replace

import numpy as np
import pytest

from oddwatch.events.lessons import Lesson
from oddwatch.events.linking import EventLinker, link_events
from oddwatch.events.results import Detection, Evidence, FrameResult, Measure, Scale, TrackPoint, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.settings import Zone
from oddwatch.store.state_file import state_from_bytes, state_to_bytes

SCALE = Scale(5, 0.4)
LEFT_HALF = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


def seen(score, x, cue="fast", subject=0, y=40, velocity=(0, 0), evidence=None, **more):
    return Detection(score, (x, y, 10, 10), cue, velocity, evidence or Evidence(), subject, **more)


def frame(time, *detections, follows=True, source="a", offset=0):
    """`offset` is the clock at which the source began."""
    return FrameResult(
        source, round(time * 10), time, (400, 100), offset + time, follows, 0, list(detections)
    )


def link(frames, threshold=5, zones=(), lessons=(), mask=None):
    return link_events(frames, SCALE, threshold, list(zones), lessons, mask)


def spans(*frames):
    return [(event.start, event.end, event.score) for event in link(frames)]


def test_an_event_takes_in_its_weaker_start_and_end():
    assert spans(*(frame(t, seen(score, 2 * t)) for t, score in enumerate((3, 4, 6, 4, 3)))) == [(1, 3, 6)]


def test_detections_that_never_pass_the_threshold_are_no_event():
    assert spans(frame(0, seen(4.9, 0)), frame(1, seen(4.9, 0))) == []


def test_a_subject_may_be_lost_for_a_moment_but_not_for_long():
    frames = frame(0, seen(6, 0)), frame(2.5, seen(7, 30)), frame(6, seen(8, 30))
    assert spans(*frames) == [(0, 2.5, 7), (6, 6, 8)]


def test_a_runner_who_is_lost_and_found_again_on_his_course_is_one_event():
    first, second = (seen(6, x, subject=n, velocity=(1, 0)) for n, x in ((1, 0), (2, 150)))
    assert [event.subjects for event in link([frame(0, first), frame(1.5, second)])] == [[2, 1]]


def test_far_places_and_broken_footage_are_separate_events():
    assert len(spans(*(frame(time, seen(6, 0), seen(6, 300)) for time in (0, 0.2)))) == 2
    assert len(spans(frame(0, seen(6, 0)), frame(0.2, seen(6, 0), follows=False))) == 2


def test_one_subject_is_one_event_however_far_it_leaps():
    assert len(spans(frame(0, seen(6, 0, subject=1)), frame(0.2, seen(6, 300, subject=1)))) == 1


def test_subjects_that_act_together_are_one_event_led_by_the_strongest():
    (event,) = link([frame(0, seen(7, 12, subject=2), seen(6, 0, subject=1))])
    assert (event.subjects, event.box) == ([2, 1], (0, 40, 22, 10))


def test_an_endless_incident_is_reported_in_pieces():
    assert len(spans(*(frame(time, seen(6, 0)) for time in range(1500)))) == 3


def test_an_event_that_crosses_files_has_a_part_in_each_and_names_that_of_its_peak():
    later = [frame(time, seen(score, 0), source="b", offset=60) for time, score in ((0, 8), (1, 6))]
    (event,) = link([frame(58, seen(6, 0)), frame(59, seen(6, 0)), *later])
    assert [(part.source, part.start, part.end) for part in event.parts] == [("a", 58, 59), ("b", 0, 1)]
    assert (event.source, event.peak_time) == ("b", 0)


@pytest.mark.parametrize(("last_score", "end"), [(6, 30), (1, 0)])
def test_a_lull_belongs_to_the_event_only_if_its_subject_is_odd_again(last_score, end):
    scores = [7, *[1] * 29, last_score]
    (event,) = link([frame(time, seen(score, 5 * time, subject=1)) for time, score in enumerate(scores)])
    assert [point.time for point in event.parts[0].track] == list(range(end + 1))


def test_a_subject_in_a_lull_does_not_take_in_another_far_away():
    lull = [frame(time, seen(1, 0, subject=1)) for time in range(1, 20)]
    events = link([frame(0, seen(7, 0, subject=1)), *lull, frame(20, seen(7, 200, subject=2))])
    assert [event.subjects for event in events] == [[1], [2]]


def approach(*times):
    return [TrackPoint(10 * time, time, (10 * time, 40, 10, 10), 0, (0, 0)) for time in times]


def test_an_event_starts_with_its_authors_approach():
    bag = seen(8, 100, "left", subject=2, author=1, earlier=approach(6, 7, 8))
    (event,) = link([frame(10, bag), frame(11, bag)])
    assert [point.time for point in event.parts[0].track] == [6, 7, 8, 10, 11]
    assert (event.start, event.first_frame, event.box, event.subjects) == (6, 60, bag.box, [2, 1])


def test_an_author_who_was_odd_already_shares_the_event_and_the_incident_names_it():
    owner = [frame(time, seen(7, 100 + 40 * (time - 8), "lingering", subject=1)) for time in (8, 9, 10)]
    bag = seen(6, 100, "left", subject=2, author=1, earlier=approach(6, 7, 8))
    (event,) = link([*owner, frame(11, bag)])
    assert [point.time for point in event.parts[0].track] == [6, 7, 8, 9, 10, 11]
    assert (event.cue, event.peak_time) == ("left", 10)


def run(start, subject, cue="fast", y=40, velocity=(1, 0), **more):
    """A visit of three seconds, across the picture."""
    return [frame(start + n / 10, seen(7, 40 + 10 * n, cue, subject, y, velocity, **more)) for n in range(30)]


def taught(frames):
    return [Lesson.from_event(*link(frames))]


@pytest.mark.parametrize(
    ("visit", "reported"),
    [
        ({}, False),
        ({"velocity": (1.3, 0), "y": 46}, False),
        ({"y": 85}, True),
        ({"velocity": (-1, 0)}, True),
        ({"velocity": (2.5, 0)}, True),
        ({"cue": "fallen"}, True),
        ({"cue": "view"}, True),
    ],
    ids=str,
)
def test_a_lesson_covers_only_its_like(visit, reported):
    assert bool(link(run(60, 2, **visit), lessons=taught(run(0, 1)))) == reported


def test_a_lesson_judges_the_whole_visit_and_not_its_stray_frames():
    frames, astray = run(60, 2), run(60, 2, velocity=(0, 2))
    assert not link(astray[:4] + frames[4:], lessons=taught(run(0, 1)))
    assert link(frames[:8] + astray[8:], lessons=taught(run(0, 1)))


def led_by(cue, frames, others):
    """`frames`, with another cue in the lead for some of them."""
    for result in frames[others]:
        result.detections[0].cue = cue
    return frames


@pytest.mark.parametrize("first", ["fast", "direction", "lingering", "turning"])
@pytest.mark.parametrize("again", ["place", "lingering", "turning"])
@pytest.mark.parametrize("frames", [slice(28, None), slice(None)], ids=["briefly", "throughout"])
def test_a_lesson_holds_whichever_cue_leads(first, again, frames):
    assert not link(led_by(again, run(60, 2, first), frames), lessons=taught(run(0, 1, first)))


@pytest.mark.parametrize("cue", ["fallen", "left", "taken"])
def test_one_moment_of_an_incident_on_a_taught_visit_is_reported(cue):
    (event,) = link(led_by(cue, run(60, 2), slice(15, 16)), lessons=taught(run(0, 1)))
    assert event.cue == cue


def test_a_lesson_about_passing_slowly_covers_no_stop_no_turn_and_no_long_stay():
    lessons = taught(run(0, 1, "direction", velocity=(0.05, 0)))
    stop = run(60, 2, "lingering", velocity=(0, 0))
    turn = run(60, 2, "turning", velocity=(0.05, 0))[15:]
    stay = [result for lap in range(8) for result in run(60 + 3 * lap, 2, "lingering", velocity=(0.05, 0))]
    cues = [[event.cue for event in link(frames, lessons=lessons)] for frames in (stop, turn, stay)]
    assert cues == [["lingering"], ["turning"], ["lingering"]]


def test_a_stray_moment_does_not_undo_a_taught_stay():
    stay = [frame(n / 5, seen(7, 100, "lingering", 1)) for n in range(50)]
    assert not link([*stay, frame(10, seen(7, 100, "direction", 1, velocity=(1, 0)))], lessons=taught(stay))


@pytest.mark.parametrize(("hour", "reported"), [(3.5, False), (5.5, True)])
def test_a_taught_visit_may_come_again_for_its_hour_but_only_at_that_hour(hour, reported):
    lessons = [replace(taught(run(0, 1, "place"))[0], hour=3)]
    later = Evidence([Measure("time of day", "hours", hour, 12)])
    assert bool(link(run(60, 2, "time", evidence=later), lessons=lessons)) == reported


def test_a_taught_runner_who_falls_is_an_event():
    (event,) = link([*run(60, 2), frame(63, seen(6, 330, "fallen", 2))], lessons=taught(run(0, 1)))
    assert event.cue == "fallen"


@pytest.mark.parametrize(("hour", "reported"), [(23.2, False), (0.4, False), (3, True)])
def test_a_taught_hour_holds_round_midnight_and_not_all_night(hour, reported):
    first, later = (Evidence([Measure("time of day", "hours", h, 12)]) for h in (23.5, hour))
    lessons = taught(run(0, 1, "time", evidence=first))
    assert bool(link(run(60, 2, "time", evidence=later), lessons=lessons)) == reported


@pytest.mark.parametrize(("mode", "expected"), [("watch", (20, ["gate"])), ("ignore", (300, []))])
def test_zones_choose_among_detections(mode, expected):
    zones = [Zone(name="gate", mode=mode, polygon=LEFT_HALF)]
    events = link([frame(0, seen(6, 20), seen(6, 300))], zones=zones)
    assert [(event.box[0], event.zones) for event in events] == [expected]


def test_no_zone_hides_a_covered_camera():
    zones = [Zone(name="gate", mode="ignore", polygon=LEFT_HALF)]
    assert [event.cue for event in link([frame(0, seen(7, 20, "view"))], zones=zones)] == ["view"]


def jumble(seed):
    """Two minutes of subjects who come and go, with scores on both sides of the threshold."""
    random = np.random.default_rng(seed)
    visits = random.uniform((0, 2, 0, 0), (120, 12, 390, 6), (25, 4)).tolist()
    return [
        frame(
            time,
            *(
                seen(level + random.uniform(0, 2), int(x), subject=n + 1)
                for n, (start, length, x, level) in enumerate(visits)
                if 0 <= time - start < length
            ),
        )
        for time in np.arange(0, 120, 0.5).tolist()
    ]


@pytest.mark.parametrize("seed", range(5))
def test_empty_frames_may_be_left_out_and_a_higher_threshold_only_drops_events(seed):
    frames = jumble(seed)
    assert link([result for result in frames if result.detections]) == link(frames) != []
    strong = [event.score for event in link(frames) if event.score >= 6]
    assert set(strong) <= {event.score for event in link(frames, threshold=6)}


@pytest.mark.parametrize("seed", range(3))
def test_a_linker_that_is_saved_at_every_frame_raises_and_ends_each_event_once(seed):
    frames, linker, update = jumble(seed), EventLinker(), Update()
    for result in frames:
        state, linker = state_from_bytes(state_to_bytes(linker.state()), "state"), EventLinker()
        linker.restore(state)
        linker.push(result, SCALE, 5, WatchedArea([], None), [], update)
    linker.flush(update)
    assert sorted(update.ended, key=lambda event: event.id) == link(frames)
    assert [event.id for event in update.started] == list(range(1, len(update.ended) + 1))
