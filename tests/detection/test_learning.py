"""What keeps happening becomes usual, and so does what the user teaches. What is rare does not."""

import math
from functools import cache

import cv2
import pytest
from support import scenes
from support.scenes import cues, during, either_way, film, gather, span, summary, track

from oddwatch import Detector, Settings
from oddwatch.demo.stage import crossing, falling, walkers
from oddwatch.events.lessons import Lesson

BEGINS, REPEATS = 150, 15
ROUTINES = {"place": scenes.on_the_lawn, "direction": scenes.wrong_way}


@cache
def routine(cue):
    seconds = BEGINS + 15 * (REPEATS + 1)
    return track(
        walkers(seconds) + [ROUTINES[cue](start) for start in range(BEGINS, seconds, 15)], seconds, fps=5
    )


@pytest.mark.parametrize("cue", ROUTINES)
def test_a_new_routine_is_reported_once_with_its_repeats(cue):
    found = routine(cue).events()
    assert cues(found) == [cue], summary(found)
    assert BEGINS <= found[0].start < BEGINS + 4
    assert found[0].repeats == pytest.approx(REPEATS, abs=3)


@pytest.mark.parametrize("cue", ROUTINES)
def test_live_a_new_routine_stops_alarming_within_two_minutes(cue):
    found = routine(cue).events(online=True)
    assert BEGINS <= found[0].start < BEGINS + 4
    assert found[-1].end < BEGINS + 120, summary(found)


def test_a_frozen_model_does_not_take_up_a_routine():
    assert cues(routine("place").events(freeze=True)) == ["place"] * (REPEATS + 1)


@cache
def recurring():
    rare = [
        make(s + lag)
        for s in range(100, 900, 200)
        for make, lag in zip(ROUTINES.values(), (0, 100), strict=True)
    ]
    return track(walkers(830) + rare, 830, fps=5, warmup=60)


@either_way
def test_a_rare_event_that_recurs_every_few_minutes_still_alarms(online):
    found = recurring().events(online)
    assert cues(found) == [*ROUTINES] * 4, summary(found)


def test_a_spider_does_not_alarm_for_ever():
    def spider(picture, time):
        centre = (round(250 + 25 * math.sin(time)), round(40 + 20 * math.cos(1.3 * time)))
        return cv2.circle(picture, centre, 7, 250, -1) if time > 40 else picture

    found = track([*walkers(200), scenes.runner(190)], 200, fps=5, effect=spider).events(online=True)
    assert cues(during(found, 40 + 120, 200)) == ["fast"], summary(found)


RUNNERS = [crossing(70 + 11 * n, 2.7 + n % 4 * 0.2, 0.6 + n % 3 * 0.04, coat=n) for n in range(21)]
OTHERS = [scenes.wrong_way(305), crossing(320, 3, y=0.97), falling(330, 10, y=0.74)]


@cache
def joggers():
    return track(walkers(355) + RUNNERS + OTHERS, 355, warmup=60)


@pytest.mark.parametrize(
    "settings", [{}, {"online": True}, {"freeze": True}], ids=["hindsight", "online", "frozen"]
)
def test_a_taught_runner_is_usual_twenty_times_over_while_other_events_stay(settings):
    footage = joggers()
    untaught = footage.events(freeze=True)
    assert all(during(untaught, *span(runner)) for runner in RUNNERS), summary(untaught)
    first = max(during(untaught, *span(RUNNERS[0])), key=lambda event: event.score)
    found = footage.link(footage.results(**settings), [Lesson.from_event(first)])
    assert [len(during(found, *span(other))) for other in OTHERS] == [1, 1, 1], summary(found)
    assert len(found) == len(OTHERS), summary(found)


def test_a_lesson_silences_only_its_like_and_can_be_undone():
    actors = [*walkers(140), *map(scenes.on_the_lawn, (50, 70, 114)), scenes.wrong_way(85)]
    detector = Detector(Settings(warmup=40, freeze=True))

    def play(start, seconds):
        return gather([detector.push(*frame) for frame in film(actors, seconds, start=start, fps=5)], "ended")

    (first,) = play(0, 66)
    detector.teach("lawn", first)
    assert cues(play(66, 46)) == ["direction"]
    detector.unteach("lawn")
    assert cues(play(112, 28)) == ["place"]
