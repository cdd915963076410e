"""Who is on the floor, on tracks written by hand."""

import pytest
from support import scenes
from support.scenes import cues, either_way, gather, summary
from support.tracks import ANIMAL, Pose, events, footage, walk

from oddwatch import Detector, Settings
from oddwatch.demo.stage import falling

FLAT = {"width": 0.5, "height": 0.14, "lying": 1.0}
ON_THE_BED = FLAT | {"feet": 0.58}


def going_down(start, seconds=0.8, stays=4.0, **low):
    down = start + 2 + seconds
    return [Pose(start, 0.2), Pose(start + 2, 0.6), Pose(down, 0.6, **low), Pose(down + stays, 0.6, **low)]


def lying(start, seconds=5.0, **low):
    return [Pose(start, 0.6, **low), Pose(start + seconds, 0.6, **low)]


def falls_in(subjects, seconds, gaps=(), **settings):
    return [event for event in events(footage(subjects, seconds, gaps), **settings) if event.cue == "fallen"]


FALLS = {
    "sideways": [going_down(0, **FLAT)],
    "slowly": [going_down(0, seconds=3, **FLAT)],
    "towards the camera": [going_down(0, feet=0.98, width=0.22, height=0.3, lying=0.125)],
    "out of a chair": [[Pose(t, 0.6, width=0.25, height=0.32) for t in (0, 2)] + lying(3, **FLAT)],
    "unseen": [lying(0, **FLAT)],
    "breaking its track": [walk(0, 2, (0.2, 0.6)), lying(2.8, feet=0.95, width=0.3, height=0.25, lying=0.25)],
}
NO_FALLS = {
    "crouching": [going_down(0, width=0.2, height=0.26)],
    "onto a bed": [going_down(0, seconds=3, **ON_THE_BED)],
    "hidden but for the feet": [going_down(0, width=0.12, height=0.1, lying=0.125)],
    "walking up to the camera": [[Pose(0, 0.6, 0.3, 0.07, 0.2), *(Pose(t, 0.6, 0.95) for t in (2, 7))]],
    "a dog that lies down": [
        walk(0, 3, (0.1, 0.6), width=0.3, height=0.2, category=ANIMAL) + lying(4, **FLAT)
    ],
}


@either_way
@pytest.mark.parametrize("how", FALLS)
def test_a_fall_is_found_in_a_few_seconds_with_nothing_learned(how, online):
    assert len(falls_in(FALLS[how], 9, online=online)) == 1


@either_way
@pytest.mark.parametrize("how", NO_FALLS)
def test_not_everything_low_has_fallen(how, online):
    assert not falls_in(NO_FALLS[how], 10, online=online)


@either_way
def test_repeats_never_make_a_fall_usual_or_one_event(online):
    starts = range(0, 400, 10)
    found = falls_in([going_down(start, **FLAT) for start in starts], 400, starts, online=online, warmup=20)
    assert len(found) == len(starts), summary(found)
    assert found[-1].score == pytest.approx(found[0].score, abs=1.5)


def test_someone_who_still_lies_there_after_a_gap_is_the_same_event():
    (fall,) = falls_in([going_down(0, stays=7, **FLAT), lying(10, **FLAT)], 16, gaps=[10])
    assert fall.parts[-1].end > 14


@either_way
def test_a_bed_is_learned_from_someone_who_climbs_onto_it(online):
    climbs, asleep = going_down(0, seconds=3, **ON_THE_BED), lying(30, **ON_THE_BED)
    assert len(falls_in([asleep], 40, online=online, warmup=20)) == 1
    assert not falls_in([climbs, asleep], 40, online=online, warmup=20)
    (fall,) = falls_in([climbs, asleep + lying(36, **FLAT)], 45, online=online, warmup=20)
    assert fall.end > 40


@pytest.mark.parametrize("freeze", [False, True])
def test_live_a_fall_ends_the_warm_up_but_not_the_learning(freeze):
    detector, updates = Detector(Settings(warmup=100, freeze=freeze)), []
    fall = falling(22, 6)
    usual = [*scenes.passers_by(1), *scenes.passers_by(8, every=8, start=40)]
    for picture, time in scenes.film([fall, *usual, scenes.on_the_lawn(115)], 125, fps=5):
        updates.append(detector.push(picture, time))
        if time == fall.down[1]:
            assert cues(gather(updates, "started")) == ["fallen"]
    assert cues(gather([*updates, detector.flush()], "ended")) == ["fallen", "place"]
