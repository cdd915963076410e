"""Turns, sizes and rarity, on tracks written by hand."""

import numpy as np
import pytest
from support.scenes import cues, either_way, summary
from support.tracks import VEHICLE, Pose, events, footage, walk

SMALL = {"width": 0.07, "height": 0.2}
USUAL = [walk(8 * n, xs=(0.1, 1.2)[:: (-1) ** n], **SMALL) for n in range(30)]
LATER = 250


def there_and_back(start, turn, **pose):
    seconds = (turn - 0.1) / 0.22
    places = ((0, 0.1), (seconds, turn), (2 * seconds, 0.1))
    return [Pose(start + time, x, **SMALL | pose) for time, x in places]


def cues_with(*subjects, usual=USUAL, **settings):
    return cues(events(footage([*usual, *subjects], LATER + 15), warmup=100, **settings))


@either_way
def test_a_turn_counts_beside_someone_who_goes_on(online):
    oncoming = walk(LATER, xs=(1.2, 0.1), feet=0.82, **SMALL)
    assert cues_with(there_and_back(LATER, 0.65), oncoming, online=online) == ["turning"]


def test_tracks_that_were_swapped_are_no_turns():
    other = [pose._replace(x=1.3 - pose.x) for pose in there_and_back(LATER, 0.65)]
    assert not cues_with(there_and_back(LATER, 0.65), other)
    assert not cues_with(there_and_back(LATER, 0.65), other[:2])


def test_a_track_that_passes_to_a_newcomer_at_the_side_is_no_turn():
    assert not cues_with(there_and_back(LATER, 1.34))


def test_a_vehicle_that_reverses_against_the_traffic_goes_the_wrong_way():
    one_way = [walk(8 * n, category=VEHICLE, **SMALL) for n in range(30)]
    assert cues_with(there_and_back(LATER, 0.8, category=VEHICLE), usual=one_way) == ["direction"]


def caller(start):
    near = {"feet": 1.0, "width": 0.5, "height": 1.0}
    far = [Pose(start + time, 0.6, **SMALL) for time in (0, 6)]
    return [far[0], Pose(start + 2, 0.6, **near), Pose(start + 4, 0.6, **near), far[1]]


@either_way
def test_coming_up_to_the_lens_is_an_event_only_where_nobody_does(online):
    (event,) = events(footage([*USUAL, caller(LATER)], LATER + 15), warmup=100, online=online)
    assert event.start < LATER + 3 < event.end and event.rarity.startswith("1 of 3")
    assert not cues_with(caller(LATER), usual=[caller(12 * n) for n in range(20)], online=online)


def test_where_people_wander_a_new_way_is_no_event():
    random = np.random.default_rng(0)
    ends = random.uniform((0.1, 0.25), (1.2, 1), (16, 2, 2))
    wanderers = [
        [Pose(12 * n + 6 * k, *end, **SMALL) for k, end in enumerate(way)] for n, way in enumerate(ends)
    ]
    found = events(footage(wanderers, 200))
    assert len(found) <= 1, summary(found)


@pytest.mark.parametrize(("falls", "rarity"), [(1, "1 of 31 visits"), (12, None)])
def test_a_rarity_is_that_of_the_reason_and_is_left_out_if_it_explains_nothing(falls, rarity):
    flat = {"width": 0.2, "height": 0.07, "lying": 1}
    down = [walk(LATER + 20 * n, 6, (0.6, 0.6), **flat) for n in range(falls)]
    found = events(footage([*USUAL, *down], LATER + 20 * falls))
    assert cues(found) == ["fallen"] * falls
    assert (found[0].rarity and found[0].rarity.partition(" in ")[0]) == rarity
