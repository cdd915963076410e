"""Among passers-by, each kind of incident is found once, where it is, for the right reason."""

import re
from functools import cache

import cv2
import numpy as np
import pytest
from support import scenes
from support.scenes import cues, during, either_way, follows, span, summary, track

from oddwatch.demo.stage import Actor, crossing, falling, leaving, stopping, taking, walkers

SECONDS = 480
ODD = {
    "fast": scenes.runner(100),
    "direction": scenes.wrong_way(115),
    "place": scenes.on_the_lawn(135),
    "lingering": stopping(155, 25),
    "turning": scenes.turning_back(200),
    "fallen": falling(220, 30, x=0.7, y=0.74),
}
VAN, FLIGHT, PAIR = (275, 287), (310, 316), (330, 340)
THIEF, STOLEN = taking(355, x=0.8, y=0.76)
OWNER, BAG = leaving(395, x=0.3, y=0.75)
LAWN = [[0, 0.8], [1, 0.8], [1, 1], [0, 1]]


def van(picture, time):
    left = round((time - VAN[0]) * 43) - 90
    cv2.rectangle(picture, (left, 94), (left + 78, 136), 45, -1)
    for window in range(left + 6, left + 66, 18):
        cv2.rectangle(picture, (window, 99), (window + 11, 110), 110, -1)
    return picture


def fleeing(at):
    places = [(0.02, 0.6), (0.14, 0.7), (0.26, 0.57), (0.38, 0.68), (0.5, 0.6), (0.62, 0.7)]
    return [
        Actor(((at - 9 * (x + 0.05) / 1.1, -0.05, y), (at, x, y), (at + (1.05 - x) * 2.8, 1.05, y)), coat)
        for coat, (x, y) in enumerate(places)
    ]


@cache
def footage():
    usual = [actor for actor in walkers(SECONDS) if not FLIGHT[0] - 10 < actor.marks[0][0] < FLIGHT[0] + 2]
    pair = [scenes.on_the_lawn(PAIR[0]), crossing(PAIR[0] + 3, 3, y=0.56, coat=3)]
    odd = [*ODD.values(), *fleeing(FLIGHT[0]), *pair, THIEF, STOLEN, OWNER, BAG]
    return track(usual + odd, SECONDS, effect=van)


@cache
def events(online):
    return footage().events(online)


def the_event(online, cue, start, end):
    found = during(events(online), start, end)
    assert cues(found) == [cue], summary(found)
    return found[0]


def holds(event, bag, time):
    """Whether the event's box at its end is round the place where the bag stands at `time`."""
    (x, y, width, height), size = event.parts[-1].track[-1].box, event.parts[-1].size
    across, down = np.multiply(bag.position(time), size) - (0, bag.height * size[1] / 2)
    return x < across < x + width and y < down < y + height and height < 3 * bag.height * size[1]


@either_way
@pytest.mark.parametrize("cue", ODD)
def test_one_incident_is_one_event_that_follows_its_subject(cue, online):
    start, end = span(ODD[cue])
    event = the_event(online, cue, start, end)
    assert start - 1 <= event.start < event.end <= end + 2
    assert follows(event, ODD[cue]) > 0.85
    assert event.evidence.measures


@either_way
def test_a_fall_starts_with_the_walker_and_lasts_while_he_is_down(online):
    falls, rises = ODD["fallen"].down
    event = the_event(online, "fallen", falls, rises)
    assert event.start < falls and event.end > rises - 1


@either_way
def test_a_left_bag_starts_with_its_owner_and_lasts_after_he_has_gone(online):
    event = the_event(online, "left", span(OWNER)[0], SECONDS)
    assert span(OWNER)[0] <= event.start < OWNER.marks[2][0]
    assert event.end > SECONDS - 2 and holds(event, BAG, SECONDS)
    assert len(event.subjects) >= 2


@either_way
def test_a_taken_bag_starts_with_the_thief_and_its_empty_spot_is_soon_forgotten(online):
    event = the_event(online, "taken", span(THIEF)[0], span(OWNER)[0] - 1)
    assert span(THIEF)[0] <= event.start < THIEF.marks[2][0]
    assert event.end < span(THIEF)[1] + 15 and holds(event, STOLEN, 0)


@either_way
def test_a_van_at_walking_pace_is_an_unusual_shape(online):
    the_event(online, "shape", *VAN)


@either_way
def test_a_crowd_that_flees_is_one_event(online):
    assert FLIGHT[0] - 2.5 <= the_event(online, "crowd", *FLIGHT).start <= FLIGHT[0] + 1.5


@either_way
def test_two_at_once_in_different_places_are_two(online):
    found = during(events(online), *PAIR)
    assert sorted(cues(found)) == ["fast", "place"], summary(found)


@either_way
def test_no_passer_by_is_an_event(online):
    incidents = [*map(span, [*ODD.values(), THIEF, OWNER]), VAN, FLIGHT, PAIR]
    false = [event for event in events(online) if not any(during([event], *times) for times in incidents)]
    assert not false, summary(false)


@pytest.mark.parametrize("cue", ODD)
def test_an_event_says_how_rare_it_is(cue):
    event = the_event(False, cue, *span(ODD[cue]))
    alike, visits = map(int, re.fullmatch(r"(\d+) of (\d+) visits in 8 minutes", event.rarity).groups())
    assert 1 <= alike <= 8
    assert visits == pytest.approx(len(walkers(SECONDS)), rel=0.3)


@either_way
def test_what_is_usual_here_is_a_real_passer_by_or_nothing(online):
    assert the_event(online, "place", *span(ODD["place"])).evidence.usual_visit is None

    usual = the_event(online, "direction", *span(ODD["direction"])).evidence.usual_visit
    x, y, width, height = np.divide(usual.box, scenes.SIZE * 2)
    feet = [where for actor in walkers(SECONDS) if (where := actor.position(usual.time))]
    assert any(x <= across <= x + width and abs(y + height - down) < 0.05 for across, down in feet)
    assert not ODD["direction"].position(usual.time)


def test_an_event_in_the_warmup_is_found():
    found = during(footage().events(online=True, warmup=130), 0, 130)
    assert cues(found) == ["fast", "direction"], summary(found)


@pytest.mark.parametrize(("mode", "expected"), [("watch", ("place", ["lawn"])), ("ignore", ("fast", []))])
def test_a_zone_is_watched_or_ignored(mode, expected):
    found = footage().events(zones=[{"name": "lawn", "mode": mode, "polygon": LAWN}])
    assert [(event.cue, event.zones) for event in during(found, *PAIR)] == [expected]


def test_a_mask_of_any_size_hides_what_is_black(tmp_path):
    mask = np.full((50, 33), 255, np.uint8)
    mask[38:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert cues(during(footage().events(mask=tmp_path / "mask.png"), *PAIR)) == ["fast"]


def test_a_higher_sensitivity_only_adds_events():
    low, high = (footage().events(sensitivity=level) for level in (2, 8))
    assert low and {(e.peak_frame, e.score) for e in low} <= {(e.peak_frame, e.score) for e in high}


@cache
def two_way_traffic():
    return track(scenes.two_way(400) + [scenes.turning_back(*turn) for turn in TURNS], 400)


TURNS = [(90 + 38 * n, x) for n, x in enumerate((0.5, 0.25, 0.75, 0.4, 0.85, 0.6, 0.3, 0.7))]


@either_way
def test_turning_back_in_two_way_traffic_is_told_from_crossing(online):
    found, turned = two_way_traffic().events(online), [scenes.turning_back(*t).marks[1][0] for t in TURNS]
    assert len(found) >= len(TURNS) / 2, summary(found)  # a turn beside someone who passes is like a crossing
    assert set(cues(found)) == {"turning"}, summary(found)
    assert all(min(abs(time - event.start) for time in turned) < 2 for event in found), summary(found)


@either_way
def test_a_busy_minute_is_not_an_event(online):
    found = rush().events(online)
    assert not found, summary(found)


@cache
def rush():
    return track(walkers(120) + [a for a in walkers(120, seed=2, every=0.6) if a.marks[0][0] > 60], 120)
